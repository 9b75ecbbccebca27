// Repairs how a task reaches the items of its reductions.
#pragma once

#include "globals.h"
#include "inner_simd.h"

namespace warpfold {

// A task works out its section's bounds itself. Outside every other region, clang has it look in the creator's
// variables.
inline void captureBounds(ASTContext &Context, OMPExecutableDirective &Task) {
  if (!isa<OMPTaskDirective, OMPTaskLoopDirective, OMPTaskLoopSimdDirective>(Task))
    return;
  for (OMPClause *Clause : Task.clauses())
    if (isa<OMPInReductionClause>(Clause))
      for (Stmt *Item : Clause->children())
        forLocals(Item, [&](Stmt *&Place) {
          auto &Reference = *cast<DeclRefExpr>(Place);
          partsOf(Task)->setAssociatedStmt(withCapture(Context, Task.getAssociatedStmt(), Reference));
          Place = asCaptured(Context, Reference);
        });
}

// A target task gets a copy of its group's handle for each item. With several, it finds its other copies in the wrong
// places, and crashes.
inline void copyGroupsOnce(ASTContext &Context, OMPExecutableDirective &Target) {
  llvm::SmallPtrSet<const ValueDecl *, 8> Seen;
  dropImplicitCopies(Context, Target, [&](const ValueDecl *Copied) { return !Seen.insert(Copied).second; });
}

// Clang cannot leave a task from within a `simd` loop. The device never cancels, so these can go.
inline void dropCancellation(ASTContext &Context, Stmt *Parent) {
  for (Stmt *&Child : Parent->children())
    if (isa_and_nonnull<OMPCancelDirective, OMPCancellationPointDirective>(Child))
      Child = new (Context) NullStmt(Child->getBeginLoc());
    else if (Child && !isa<Expr, OMPExecutableDirective>(Child))
      dropCancellation(Context, Child);
}

// Any other copy would be in an arena, for which a task must not wait while it holds its lock.
inline bool needsTaskCopy(const ASTContext &Context, const Item &Each) {
  const QualType Type = Each.variable()->getType();
  const bool IsPart = Item::baseOf(Each.Original->IgnoreParenImpCasts()) || Type->isArrayType();
  return isa<CallExpr>(Each.Combiner) && !Type->isVariablyModifiedType() &&
         !(IsPart && (asGlobal(Each.whole()) || isLarge(Context, Type)));
}

// The pass has a task update its item in place. A declared reduction may rely on what its initializer gives a copy, and
// on what its combiner ignores. So the task's code, or each iteration's, goes into a `simd` reduction that runs once.
inline void makeTaskCopies(ASTContext &Context, OMPExecutableDirective &Task) {
  const bool IsLoop = isOpenMPTaskLoopDirective(Task.getDirectiveKind());
  SmallVector<OMPClause *> Clauses;
  const auto copy = [&](auto *Clause) {
    Items All;
    if (Clause)
      addItems(All, *Clause, true);
    for (unsigned Position = 0; Position < All.size(); Position++)
      if (needsTaskCopy(Context, All[Position]))
        Clauses.push_back(createReduction(Context, *Clause, Position));
  };
  for (OMPClause *Clause : IsLoop || isa<OMPTaskDirective>(Task) ? Task.clauses() : ArrayRef<OMPClause *>()) {
    copy(dyn_cast<OMPInReductionClause>(Clause));
    copy(dyn_cast<OMPReductionClause>(Clause));
  }
  if (Clauses.empty())
    return;

  dropCancellation(Context, Task.getRawStmt());
  const InnerSimd Simd(Context, Task);
  const auto wrap = [&](Stmt *Code) { return Simd.create(Clauses, Code, Simd.once()); };
  if (!IsLoop)
    return setCode(*Task.getInnermostCapturedStmt(), wrap(Task.getRawStmt()));
  const unsigned Depth = cast<OMPLoopDirective>(Task).getLoopsNumber();
  OMPLoopBasedDirective::doForAllLoops(Task.getRawStmt(), true, Depth, [&](unsigned Level, Stmt *Loop) {
    if (auto *Counted = dyn_cast<ForStmt>(Loop); Counted && Level + 1 == Depth)
      Counted->setBody(wrap(Counted->getBody()));
    else if (auto *Range = dyn_cast<CXXForRangeStmt>(Loop); Range && Level + 1 == Depth)
      Range->setBody(wrap(Range->getBody()));
    return false;
  });
}

} // namespace warpfold
