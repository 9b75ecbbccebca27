// Lets a `taskloop` reduce a member or give it a last value, or reduce a section in a lambda.
//
// Within the construct a member goes by a variable that refers to it. Clang declares that too late, after it has read
// the item's address through a null pointer. A `taskgroup` around the loop declares it in time, and changes nothing
// else, because the device runs each task at once. It does the same for what a lambda has captured, which clang cannot
// find when it works out the bounds of a section.
#pragma once

#include "items.h"

namespace warpfold {

// Gives the statement itself, or the one to run in its place.
inline Stmt *withMembersDeclared(ASTContext &Context, Stmt *Statement, bool IsInLambda) {
  if (!isa_and_nonnull<OMPTaskLoopDirective, OMPMasterTaskLoopDirective>(Statement))
    return Statement;
  auto *Loop = cast<OMPLoopDirective>(Statement);
  SmallVector<OMPClause *> Declarations;
  for (OMPClause *Clause : Loop->clauses())
    if (auto *Reduction = dyn_cast_or_null<OMPReductionClause>(Clause); Reduction && Reduction->getPreInitStmt())
      Declarations.push_back(takeDeclarations(Context, *Reduction));
    else if (auto *Last = dyn_cast_or_null<OMPLastprivateClause>(Clause); Last && Last->getPreInitStmt())
      Declarations.push_back(takeDeclarations(Context, *Last));
  SmallVector<DeclRefExpr *> Named;
  for (const Item &Each : IsInLambda ? itemsOf(*Loop) : Items())
    forLocals(Each.Original, [&](Stmt *Reference) { Named.push_back(cast<DeclRefExpr>(Reference)); });
  if (Declarations.empty() && Named.empty())
    return Statement;
  CapturedStmt *Task = Loop->getInnermostCapturedStmt();
  Stmt *Code = inlinedRegion(Context, Loop, Task->getCapturedDecl()->getParent(), *Task, Named);
  return OMPTaskgroupDirective::Create(Context, Loop->getBeginLoc(), Loop->getEndLoc(), Declarations, Code, nullptr);
}

inline void declareMembersOfTaskLoops(ASTContext &Context, Stmt &Parent, bool IsInLambda) {
  if (auto *Region = dyn_cast<CapturedStmt>(&Parent)) {
    // A region from this file has its loop's record.
    const auto *Loop = dyn_cast<OMPLoopDirective>(Region->getCapturedStmt());
    if (Loop && Loop->getInnermostCapturedStmt()->getCapturedRecordDecl() == Region->getCapturedRecordDecl())
      return;
    setCode(*Region, withMembersDeclared(Context, Region->getCapturedStmt(), IsInLambda));
  } else if (!isa<Expr, DeclStmt>(Parent)) {
    for (Stmt *&Child : Parent.children())
      Child = withMembersDeclared(Context, Child, IsInLambda);
  }
}

} // namespace warpfold
