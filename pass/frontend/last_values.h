// Brings back the value of a `lastprivate` or `linear` variable from a combined `target` construct.
//
// OpenMP maps such a variable both ways. Clang passes a scalar by value unless it is mapped, so its last value is lost.
#pragma once

#include "captures.h"

namespace warpfold {

inline bool isMapped(const OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  return llvm::any_of(Directive.getClausesOfKind<OMPMapClause>(), [&](const OMPMapClause *Clause) {
    return llvm::any_of(Clause->all_decls(), [&](const ValueDecl *Each) { return declaresSameEntity(Each, Variable); });
  });
}

inline void mapLastValues(const Place &Here, OMPExecutableDirective &Directive) {
  for (const OMPClause *Clause : Directive.clauses())
    if (isa_and_nonnull<OMPLastprivateClause, OMPLinearClause>(Clause))
      for (const Stmt *Item : Clause->children()) {
        const ValueDecl *Variable = named(Item);
        if (!Variable || Variable->getType().getNonReferenceType()->isPointerType() || isMapped(Directive, Variable))
          continue;
        if (lists<OMPFirstprivateClause>(Directive, Variable) && !isa<OMPCapturedExprDecl>(Variable))
          Here.refuse(Item->getBeginLoc(), "clang loses the last value of a variable that is 'firstprivate' too; name it in a 'map' clause [WF160]");
        captureByReference(Here.context(), Directive, Variable);
      }
}

} // namespace warpfold
