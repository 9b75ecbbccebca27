// Lets a `taskloop` reduce a member.
//
// Within the construct a member goes by a variable that refers to it. Clang declares that too late, after it has read
// the item's address through a null pointer. A `taskgroup` around the loop declares it in time, and changes nothing
// else, because such a loop is in one anyway.
#pragma once

#include "items.h"

namespace warpfold {

// Gives the statement itself, or the one to run in its place.
inline Stmt *withMembersDeclared(ASTContext &Context, Stmt *Statement) {
  if (!isa_and_nonnull<OMPTaskLoopDirective, OMPMasterTaskLoopDirective>(Statement))
    return Statement;
  auto *Loop = cast<OMPLoopDirective>(Statement);
  SmallVector<OMPClause *> Declarations;
  for (OMPClause *Clause : Loop->clauses())
    if (auto *Reduction = dyn_cast_or_null<OMPReductionClause>(Clause); Reduction && Reduction->getPreInitStmt())
      Declarations.push_back(takeDeclarations(Context, *Reduction));
  if (Declarations.empty())
    return Statement;
  CapturedStmt *Task = Loop->getInnermostCapturedStmt();
  Stmt *Code = inlinedRegion(Context, Loop, Task->getCapturedDecl()->getParent(), *Task);
  return OMPTaskgroupDirective::Create(Context, Loop->getBeginLoc(), Loop->getEndLoc(), Declarations, Code, nullptr);
}

inline void declareMembersOfTaskLoops(ASTContext &Context, Stmt &Parent) {
  if (auto *Region = dyn_cast<CapturedStmt>(&Parent)) {
    // The code follows the captures, and is not among the children.
    Stmt *&Code = *reinterpret_cast<Stmt **>(Region->capture_init_end());
    if (Stmt *Group = withMembersDeclared(Context, Code); Group != Code)
      Region->getCapturedDecl()->setBody(Code = Group);
  } else if (!isa<Expr, DeclStmt>(Parent)) {
    for (Stmt *&Child : Parent.children())
      Child = withMembersDeclared(Context, Child);
  }
}

} // namespace warpfold
