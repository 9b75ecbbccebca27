// Repairs a target region's reduction of a `declare target` variable, which clang captures only by halves.
#pragma once

#include "globals.h"

namespace warpfold {

inline const VarDecl *asDeclareTarget(const ValueDecl *Declaration) {
  const VarDecl *Variable = asGlobal(Declaration);
  return Variable && OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(Variable) ? Variable : nullptr;
}

// Clang uses the private copy only in the construct's own statements. Within a further directive it names the original.
class NestedReferences {
public:
  // `Around` leads from the target directive to this one.
  static void repair(const Place &Here, ArrayRef<const OMPExecutableDirective *> Around,
                     OMPExecutableDirective &Directive, const Item &Each) {
    // A thread that is alone may as well update the original.
    const bool IsAlone = llvm::all_of(Around, [](const OMPExecutableDirective *Outer) {
      return llvm::is_contained({OMPD_target, OMPD_target_simd, OMPD_simd}, Outer->getDirectiveKind());
    });
    if (const VarDecl *Global = asDeclareTarget(Each.whole()); Global && !Each.IsForTasks && !IsAlone)
      NestedReferences{Here, Global}.visit(Directive.getRawStmt(), /*IsOutlined=*/false);
  }

  const Place &Here;
  const VarDecl *const Global;

private:
  void visit(Stmt *Code, bool IsOutlined) const {
    if (auto *Inner = dyn_cast<OMPExecutableDirective>(Code)) {
      // An atomic update of the original gives the same result.
      if (Inner->hasAssociatedStmt() && !privatises(*Inner) && !(IsOutlined && isa<OMPAtomicDirective>(Inner)))
        visit(Inner->getRawStmt(), IsOutlined || isOutlined(*Inner));
      return;
    }
    for (Stmt *&Child : Code->children()) {
      auto *Reference = dyn_cast_or_null<DeclRefExpr>(Child);
      if (!Reference) {
        if (Child && !isa<LambdaExpr>(Child))
          visit(Child, IsOutlined);
      } else if (namesOriginal(*Reference) && IsOutlined) {
        Here.refuse(Reference->getLocation(),
                    "clang cannot reach the private copy of a 'declare target' variable from "
                    "a nested region, a task or 'ordered simd'; reduce it there too, or use a local [WF160]");
      } else if (namesOriginal(*Reference)) {
        Child = asCaptured(Here.context(), *Reference);
      }
    }
  }

  bool namesOriginal(const DeclRefExpr &Reference) const {
    return asGlobal(Reference.getDecl()) == Global && !Reference.isNonOdrUse() &&
           !Reference.refersToEnclosingVariableOrCapture();
  }

  bool privatises(OMPExecutableDirective &Inner) const {
    return llvm::any_of(itemsOf(Inner), [&](const Item &Each) { return asGlobal(Each.whole()) == Global; }) ||
           lists<OMPPrivateClause>(Inner, Global) || lists<OMPFirstprivateClause>(Inner, Global) ||
           lists<OMPLastprivateClause>(Inner, Global);
  }
};

// The kernel would get the host's value, and reduce into that. `Around` leads from the target directive to the item's.
inline void refuseCopyOfGlobal(const Place &Here, ArrayRef<const OMPExecutableDirective *> Around, const Item &Each) {
  const VarDecl *Global = asDeclareTarget(Each.whole());
  const auto copies = [&](const CapturedStmt::Capture &Capture) {
    return Capture.capturesVariableByCopy() && asGlobal(Capture.getCapturedVar()) == Global;
  };
  const auto passesOn = [&](const OMPExecutableDirective *Inner) {
    const auto isCaptured = [&](const Expr *Value) {
      const auto *Reference = dyn_cast_or_null<DeclRefExpr>(Value ? Value->IgnoreImpCasts() : nullptr);
      return Reference && asGlobal(Reference->getDecl()) == Global && Reference->refersToEnclosingVariableOrCapture();
    };
    return !isOutlined(*Inner) ||
           llvm::any_of(cast<CapturedStmt>(Inner->getAssociatedStmt())->capture_inits(), isCaptured);
  };
  // A section of a pointer is reached through a copy of it all the same.
  if (Global && !Item::baseOf(Each.Original) && !lists<OMPFirstprivateClause>(*Around[0], Global) &&
      llvm::any_of(Around[0]->getCapturedStmt(OMPD_target)->captures(), copies) &&
      llvm::all_of(Around.drop_front(), passesOn))
    Here.refuse(Each.Original->getExprLoc(), "clang would reduce into a copy of this 'declare target' variable; name "
                                             "it in a 'map' clause of the target directive [WF160]");
}

// A reduction that is not outlined folds into the global variable, unless the region around it has captured that.
inline void refusePrivateGlobal(const Place &Here, ArrayRef<const OMPExecutableDirective *> Around, const Item &Each) {
  const VarDecl *Global = asGlobal(Each.whole());
  const auto makesPrivate = [&](const OMPExecutableDirective *Outer) {
    return lists<OMPPrivateClause>(*Outer, Global);
  };
  const auto Region = llvm::find_if(llvm::reverse(Around), [](const auto *Outer) { return isOutlined(*Outer); });
  if (Global && !Item::baseOf(Each.Original) && *Region != Around.back() && llvm::any_of(Around, makesPrivate) &&
      !(*Region)->getInnermostCapturedStmt()->capturesVariable(Global))
    Here.refuse(Each.Original->getExprLoc(), "clang would reduce into this global variable and not into its private "
                                             "copy; use a local variable [WF160]");
}

} // namespace warpfold
