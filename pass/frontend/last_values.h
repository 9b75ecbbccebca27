// Brings back the value of a `lastprivate` or `linear` variable from a combined `target` construct.
//
// OpenMP maps such a variable both ways. Clang passes a scalar by value unless it is mapped, so its last value is lost.
#pragma once

#include "items.h"

namespace warpfold {

// Gives whether the variable was captured by value. Code generation maps what a target region captures by reference.
inline bool captureByReference(ASTContext &Context, OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  bool Changed = false;
  Stmt *Code = Directive.getAssociatedStmt();
  for (; auto *Region = dyn_cast<CapturedStmt>(Code); Code = Region->getCapturedStmt())
    for (auto [Capture, Field, Value] :
         llvm::zip(Region->captures(), Region->getCapturedRecordDecl()->fields(), Region->capture_inits()))
      if (Capture.capturesVariableByCopy() && declaresSameEntity(Capture.getCapturedVar(), Variable)) {
        Capture = {Capture.getLocation(), CapturedStmt::VCK_ByRef, Capture.getCapturedVar()};
        Field->setType(Context.getLValueReferenceType(Field->getType()));
        Value = Value->IgnoreImpCasts();
        Changed = true;
      }
  return Changed;
}

inline bool isMapped(const OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  return llvm::any_of(Directive.getClausesOfKind<OMPMapClause>(), [&](const OMPMapClause *Clause) {
    return llvm::any_of(Clause->all_decls(), [&](const ValueDecl *Each) { return declaresSameEntity(Each, Variable); });
  });
}

inline void mapLastValues(const Place &Here, OMPExecutableDirective &Directive) {
  bool Changed = false;
  for (const OMPClause *Clause : Directive.clauses())
    if (isa_and_nonnull<OMPLastprivateClause, OMPLinearClause>(Clause))
      for (const Stmt *Item : Clause->children()) {
        const ValueDecl *Variable = named(Item);
        if (!Variable || Variable->getType().getNonReferenceType()->isPointerType() || isMapped(Directive, Variable))
          continue;
        if (lists<OMPFirstprivateClause>(Directive, Variable) && !isa<OMPCapturedExprDecl>(Variable))
          Here.refuse(Item->getBeginLoc(), "clang loses the last value of a variable that is 'firstprivate' too; name it in a 'map' clause [WF160]");
        Changed |= captureByReference(Here.context(), Directive, Variable);
      }
  // A kernel is named after its line. A file that was built without the plugin must not launch this one as its own.
  if (Changed)
    Directive.setLocStart(Directive.getRawStmt()->getBeginLoc());
}

} // namespace warpfold
