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

// How much a bound rises with the counter. OpenMP allows only linear ones. A factor that is not a constant counts as 1.
inline int64_t slopeOf(const ASTContext &Context, const Stmt *Bound, const ValueDecl *Counter) {
  if (!Bound || isa<DeclRefExpr>(Bound))
    return declaresSameEntity(named(Bound), Counter);
  const auto *Binary = dyn_cast<BinaryOperator>(Bound);
  const auto *Unary = dyn_cast<UnaryOperator>(Bound);
  int64_t Slope = 0, Factor = Unary && Unary->getOpcode() == UO_Minus ? -1 : 1;
  for (const Stmt *Part : Bound->children()) {
    const bool IsTakenOff = Binary && Binary->getOpcode() == BO_Sub && Part == Binary->getRHS();
    Slope += (IsTakenOff ? -1 : 1) * slopeOf(Context, Part, Counter);
    if (Binary && Binary->getOpcode() == BO_Mul)
      Factor *= cast<Expr>(Part)->getIntegerConstantExpr(Context).value_or(llvm::APSInt::get(1)).getExtValue();
  }
  return Factor * Slope;
}

// Clang runs a collapsed nest over its longest row, skips what lies outside, and takes the last values from whichever
// thread has the far corner. If the rows get shorter, that thread has not run the last iteration.
inline void refuseShorterRows(const Place &Here, OMPLoopDirective &Loop) {
  const auto isCounter = [&](const Stmt *Item) {
    return llvm::any_of(Loop.counters(),
                        [&](const Expr *Each) { return declaresSameEntity(named(Each), named(Item)); });
  };
  const auto hasOther = [&](const OMPLastprivateClause *Clause) {
    return !llvm::all_of(Clause->children(), isCounter);
  };
  if (llvm::is_contained({OMPD_simd, OMPD_target_simd}, Loop.getDirectiveKind()) ||
      llvm::none_of(Loop.getClausesOfKind<OMPLastprivateClause>(), hasOther))
    return;
  llvm::DenseMap<const ValueDecl *, int> Directions;
  OMPLoopBasedDirective::doForAllLoops(Loop.getRawStmt(), true, Loop.getLoopsNumber(), [&](unsigned Level, Stmt *Code) {
    const auto *Written = dyn_cast<ForStmt>(Code);
    const auto *Test = Written ? dyn_cast<BinaryOperator>(Written->getCond()->IgnoreParenImpCasts()) : nullptr;
    if (!Test)
      return false;
    const ValueDecl *Own = named(Loop.counters()[Level]), *Outer = named(Loop.dependent_counters()[Level]);
    const bool IsOnLeft = slopeOf(Here.context(), Test->getLHS(), Own) != 0;
    const bool IsGreater = Test->getOpcode() == BO_GT || Test->getOpcode() == BO_GE;
    Directions[Own] = Test->getOpcode() != BO_NE && IsGreater == IsOnLeft ? -1 : 1;
    const int64_t Growth =
        Outer ? slopeOf(Here.context(), Test, Outer) - slopeOf(Here.context(), Written->getInit(), Outer) : 0;
    if (Growth * Directions[Own] * Directions.lookup(Outer) < 0)
      Here.refuse(Written->getBeginLoc(),
                  "clang cannot find the last values of a collapsed nest whose rows get shorter; "
                  "collapse fewer loops [WF160]");
    return false;
  });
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
