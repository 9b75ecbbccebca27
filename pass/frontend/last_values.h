// Repairs the last values of `lastprivate` and `linear` variables.
#pragma once

#include "captures.h"
#include "maps.h"

namespace warpfold {

// On a combined `target` construct, OpenMP maps such a variable both ways. Clang passes a scalar by value.
inline void mapLastValues(ASTContext &Context, OMPLoopDirective &Loop) {
  for (OMPClause *Clause : Loop.clauses())
    if (isa_and_nonnull<OMPLastprivateClause, OMPLinearClause>(Clause))
      for (Stmt *Item : Clause->children()) {
        const ValueDecl *Variable = named(Item);
        if (!Variable || isMapped(Loop, Variable))
          continue;
        // A pointer whose first value counts must go on being translated.
        const bool IsFirst = lists<OMPFirstprivateClause>(Loop, Variable);
        if (Variable->getType().getNonReferenceType()->isPointerType() && (IsFirst || isa<OMPLinearClause>(Clause)))
          continue;
        // Clang would make a copy that only goes to the device.
        if (IsFirst)
          addMap(Context, Loop, {MapStep(cast<Expr>(Item), cast<DeclRefExpr>(Item)->getDecl(), false)});
        captureByReference(Context, Loop, Variable);
      }
}

// If a collapsed loop's bounds name an outer counter, clang gives its own counter the value for its longest run, from a
// start past the end. The loop now runs once more with no body, as for the outer one's last iteration.
inline void finishDependentCounters(const Place &Here, OMPLoopDirective &Loop) {
  ASTContext &Context = Here.context();
  const SourceLocation At = Loop.getBeginLoc();
  OMPLoopBasedDirective::doForAllLoops(Loop.getRawStmt(), true, Loop.getLoopsNumber(), [&](unsigned Level, Stmt *Code) {
    auto *Written = dyn_cast<ForStmt>(Code);
    const auto Outer = llvm::find(Loop.counters(), Loop.dependent_counters()[Level]) - Loop.counters().begin();
    if (!Written || Outer >= Level || !lists<OMPLastprivateClause>(Loop, named(Loop.counters()[Level])))
      return false;
    Expr *const Counter = Loop.getIterationVariable()->IgnoreImpCasts();
    Stmt *const Steps[] = {Here.Actions.CreateBuiltinBinOp(At, BO_Assign, Counter, Loop.getLastIteration()).get(),
                           Loop.updates()[Outer],
                           new (Context) ForStmt(Context, Written->getInit(), Written->getCond(), nullptr,
                                                 Written->getInc(), new (Context) NullStmt(At), At, At, At),
                           Loop.finals()[Outer], new (Context) CompoundStmt(At)};
    const_cast<Expr *&>(Loop.finals()[Level]) =
        new (Context) StmtExpr(CompoundStmt::Create(Context, Steps, {}, At, At), Context.VoidTy, At, At, 0);
    return false;
  });
}

} // namespace warpfold
