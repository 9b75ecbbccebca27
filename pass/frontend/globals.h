// Has a reduction over part of a global array, or over what a global pointer points to, use its private copy.
//
// Code generation looks for a private copy, or a region's view of a variable, only where a reference is marked as one
// to a captured variable. Clang leaves the mark off in the clause of a combined `target` directive, and anywhere in a
// device function. It then crashes, or has every thread update the original.
#pragma once

#include "captures.h"

namespace warpfold {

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

// Has a construct's code use its private copy of a global variable, also within further directives.
class Privatiser {
public:
  static void run(const Place &Here, OMPExecutableDirective &Directive, const Item &Each) {
    Privatiser{Here, asGlobal(Each.whole())}.markBelow(Directive.getRawStmt());
  }

  // `Steps` are clang's own assignments to the copy of a counter.
  void runIfUnmarked(OMPExecutableDirective &Directive, ArrayRef<Expr *> Steps) const {
    if (!hasUnmarkedUse(&Directive))
      return;
    markBelow(Directive.getRawStmt());
    for (Expr *Step : Steps)
      markBelow(Step);
  }

  const Place &Here;
  const VarDecl *const Global;

private:
  bool hasUnmarkedUse(Stmt *Code) const {
    if (auto *Inner = dyn_cast_or_null<OMPExecutableDirective>(Code))
      return Inner->hasAssociatedStmt() && hasUnmarkedUse(Inner->getRawStmt());
    if (const DeclRefExpr *Reference = asUse(Code))
      return !Reference->refersToEnclosingVariableOrCapture();
    return Code && llvm::any_of(Code->children(), [&](Stmt *Child) { return hasUnmarkedUse(Child); });
  }

  // These give a reference to the variable, if they found one.
  DeclRefExpr *markBelow(Stmt *Code) const {
    if (auto *Inner = dyn_cast<OMPExecutableDirective>(Code))
      return markIn(*Inner);
    if (auto *Lambda = dyn_cast<LambdaExpr>(Code))
      refuseUses(Lambda->getBody());
    return isa<LambdaExpr>(Code) ? nullptr : mark(Code->children());
  }

  DeclRefExpr *mark(Stmt::child_range Children) const {
    DeclRefExpr *Found = nullptr;
    for (Stmt *&Child : Children)
      if (DeclRefExpr *Reference = asUse(Child))
        Child = Found = asCaptured(Here.context(), *Reference);
      else if (DeclRefExpr *Below = Child ? markBelow(Child) : nullptr)
        Found = Below;
    return Found;
  }

  DeclRefExpr *markIn(OMPExecutableDirective &Inner) const {
    // A kernel's captures must stay those that the host passes.
    if (!Inner.hasAssociatedStmt() || isOpenMPTargetExecutionDirective(Inner.getDirectiveKind()))
      return nullptr;
    DeclRefExpr *Found = markBelow(Inner.getRawStmt());
    for (OMPClause *Clause : Inner.clauses())
      if (DeclRefExpr *InClause = isa<OMPReductionClause>(Clause) ? mark(Clause->children()) : nullptr)
        Found = InClause;
    if (Found && isOutlined(Inner))
      partsOf(Inner)->setAssociatedStmt(withCapture(Here.context(), Inner.getAssociatedStmt(), *Found));
    return Found;
  }

  DeclRefExpr *asUse(Stmt *Code) const {
    auto *Reference = dyn_cast_or_null<DeclRefExpr>(Code);
    return Reference && !Reference->isNonOdrUse() && asGlobal(Reference->getDecl()) == Global ? Reference : nullptr;
  }

  // An atomic update of the original gives the same result.
  void refuseUses(Stmt *Code) const {
    if (const DeclRefExpr *Reference = asUse(Code); Reference && !Reference->refersToEnclosingVariableOrCapture())
      Here.refuse(Reference->getLocation(), "clang cannot reach the private copy of a global variable from a lambda; "
                                            "pass it as an argument [WF160]");
    if (Code && !isa<OMPAtomicDirective>(Code))
      for (Stmt *Child : Code->children())
        refuseUses(Child);
  }
};

} // namespace warpfold
