// Repairs the last values of `lastprivate` and `linear` variables.
#pragma once

#include "captures.h"

namespace warpfold {

inline bool isMapped(const OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  return llvm::any_of(Directive.getClausesOfKind<OMPMapClause>(), [&](const OMPMapClause *Clause) {
    return llvm::any_of(Clause->all_decls(), [&](const ValueDecl *Each) { return declaresSameEntity(Each, Variable); });
  });
}

// What is `firstprivate` too would get a copy that only goes to the device.
inline void addMap(ASTContext &Context, OMPLoopDirective &Loop, DeclRefExpr &Item) {
  const SourceLocation At = Item.getLocation();
  const OMPClauseMappableExprCommon::MappableComponent Whole(&Item, Item.getDecl(), false);
  const SmallVector<OpenMPMapModifierKind> Modifiers(NumberOfOMPMapClauseModifiers, OMPC_MAP_MODIFIER_unknown);
  SmallVector<OMPClause *> Clauses(Loop.clauses());
  Clauses.push_back(OMPMapClause::Create(Context, {At, At, At}, {&Item}, {Item.getDecl()},
                                         {OMPClauseMappableExprCommon::MappableExprComponentList{Whole}}, {nullptr},
                                         nullptr, Modifiers, SmallVector<SourceLocation>(Modifiers.size()), {}, {},
                                         OMPC_MAP_tofrom, false, At));
  // No loop directive has more expressions than this one.
  OMPChildren *Parts = partsOf(
      *OMPTargetTeamsDistributeParallelForDirective::CreateEmpty(Context, Clauses.size(), Loop.getLoopsNumber(), {}));
  Parts->setClauses(Clauses);
  Parts->setAssociatedStmt(Loop.getAssociatedStmt());
  std::fill(llvm::copy(partsOf(Loop)->getChildren(), Parts->getChildren().begin()), Parts->getChildren().end(),
            nullptr);
  partsOf(Loop) = Parts;
}

// On a combined `target` construct, OpenMP maps such a variable both ways. Clang passes a scalar by value.
inline void mapLastValues(ASTContext &Context, OMPLoopDirective &Loop) {
  for (OMPClause *Clause : Loop.clauses())
    if (isa_and_nonnull<OMPLastprivateClause, OMPLinearClause>(Clause))
      for (Stmt *Item : Clause->children()) {
        const ValueDecl *Variable = named(Item);
        if (!Variable || Variable->getType().getNonReferenceType()->isPointerType() || isMapped(Loop, Variable))
          continue;
        if (lists<OMPFirstprivateClause>(Loop, Variable) && !isa<OMPCapturedExprDecl>(Variable))
          addMap(Context, Loop, *cast<DeclRefExpr>(Item));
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
