// Has a reduction over part of a global array, or over what a global pointer points to, use its private copy.
//
// Code generation looks for a private copy, or a region's view of a variable, only where a reference is marked as one
// to a captured variable. Clang leaves the mark off in the clause of a combined `target` directive, and anywhere in a
// device function. It then crashes, or has every thread update the original.
#pragma once

#include "items.h"

namespace warpfold {

inline Expr *asCaptured(ASTContext &Context, DeclRefExpr &Reference) {
  return DeclRefExpr::Create(Context, {}, {}, Reference.getDecl(), true, Reference.getLocation(), Reference.getType(),
                             Reference.getValueKind());
}

// Marks the references below a statement that `wanted` accepts.
template <class Wanted> void markCaptured(ASTContext &Context, Stmt *Parent, Wanted wanted) {
  for (Stmt *&Child : Parent->children()) {
    auto *Reference = dyn_cast_or_null<DeclRefExpr>(Child);
    if (Reference && Reference->isNonOdrUse() != NOUR_Unevaluated && wanted(*Reference))
      Child = asCaptured(Context, *Reference);
    else if (Child)
      markCaptured(Context, Child, wanted);
  }
}

inline const VarDecl *asGlobal(const ValueDecl *Declaration) {
  const auto *Variable = dyn_cast_or_null<VarDecl>(Declaration);
  return Variable && Variable->hasLinkage() ? Variable->getCanonicalDecl() : nullptr;
}

inline bool isOutlined(const OMPExecutableDirective &Directive) {
  const OpenMPDirectiveKind Kind = Directive.getDirectiveKind();
  return isOpenMPParallelDirective(Kind) || isOpenMPTaskingDirective(Kind) || isOpenMPTeamsDirective(Kind) ||
         isOpenMPTargetExecutionDirective(Kind) || Directive.hasClausesOfKind<OMPSIMDClause>();
}

// Whether the item is an element or a section, of which each thread or team gets a copy to reduce.
inline bool isPrivatePart(const Item &Each) {
  return Item::baseOf(Each.Original->IgnoreParenImpCasts()) && !Each.IsForTasks && !Each.IsScanned;
}

// Gives the item's expression new references where clang's would go round what the directive has captured. A reference
// variable that is bound to a static one is replaced by that, like any constant.
inline void markCapturedInClause(const Place &Here, const OMPExecutableDirective &Directive, const Item &Each) {
  const bool IsPartInRegion = Here.InTargetRegion && isOutlined(Directive) && isPrivatePart(Each);
  const auto isCaptured = [&](const DeclRefExpr &Reference) {
    const auto *Variable = dyn_cast<VarDecl>(Reference.getDecl());
    const bool IsFolded =
        Variable && Variable->getType()->isReferenceType() && Reference.isNonOdrUse() == NOUR_Constant;
    const bool IsUnmarked =
        asGlobal(Variable) && (isOpenMPTargetExecutionDirective(Directive.getDirectiveKind()) || IsPartInRegion);
    return (IsFolded || IsUnmarked) && Directive.getInnermostCapturedStmt()->capturesVariable(Variable);
  };
  Each.Original =
      new (Here.context()) ParenExpr(Each.Original->getBeginLoc(), Each.Original->getEndLoc(), Each.Original);
  markCaptured(Here.context(), Each.Original, isCaptured);
  Each.Original = cast<ParenExpr>(Each.Original)->getSubExpr();
}

// Whether the item is in a global variable that a device function's construct would go on using.
// A `simd` loop runs in one thread, where that does no harm.
inline bool isUncapturedArray(const Place &Here, const OMPExecutableDirective &Directive, const Item &Each) {
  const bool IsScalar = !Item::baseOf(Each.Original) && !Each.variable()->getType()->isArrayType();
  return !Here.InTargetRegion && Directive.getDirectiveKind() != OMPD_simd && asGlobal(Each.whole()) && !IsScalar &&
         !Each.IsForTasks && !Each.IsScanned;
}

// Whether the item is part of a global array that its clause names directly. Clang crashes on that constant address.
inline bool hasConstantAddress(const Item &Each) {
  const DeclRefExpr *Whole = Each.reference();
  return isPrivatePart(Each) && Whole && asGlobal(Whole->getDecl()) && Whole->getType()->isArrayType() &&
         !Whole->refersToEnclosingVariableOrCapture();
}

// Marks a global variable in a construct's code. A function that is outlined from that code cannot find the copy.
class Privatiser : public RecursiveASTVisitor<Privatiser> {
public:
  Privatiser(const Place &Here, const Item &Each) : Here(Here), Global(asGlobal(Each.whole())) {}

  void run(OMPExecutableDirective &Directive) {
    CapturedDecl *Code = Directive.getInnermostCapturedStmt()->getCapturedDecl();
    mark(Code->getBody());
    TraverseDecl(Code);
  }

  bool VisitOMPExecutableDirective(OMPExecutableDirective *Inner) {
    if (isOutlined(*Inner))
      return refuseUses(Inner);
    for (const Item &Each : itemsOf(*Inner))
      mark(Each.Original);
    if (Inner->hasAssociatedStmt())
      mark(Inner->getRawStmt());
    return true;
  }

  bool VisitLambdaExpr(LambdaExpr *Lambda) { return refuseUses(Lambda); }

  bool VisitDeclRefExpr(DeclRefExpr *Reference) {
    if (IsOutlined && !Reference->isNonOdrUse() && asGlobal(Reference->getDecl()) == Global)
      Here.refuse(Reference->getLocation(),
                  "clang cannot reach the private copy of a global array from a lambda, a task "
                  "or a nested region; reduce through a local pointer to it [WF160]");
    return true;
  }

private:
  const Place &Here;
  const VarDecl *const Global;
  bool IsOutlined = false;

  void mark(Stmt *Code) {
    markCaptured(Here.context(), Code,
                 [&](const DeclRefExpr &Reference) { return asGlobal(Reference.getDecl()) == Global; });
  }

  bool refuseUses(Stmt *Outlined) {
    if (!IsOutlined) {
      IsOutlined = true;
      TraverseStmt(Outlined);
      IsOutlined = false;
    }
    return true;
  }
};

} // namespace warpfold
