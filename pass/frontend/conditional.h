// Has a plain assignment in C count for `lastprivate(conditional:)`. Clang notices only the compound ones there.
#pragma once

#include "items.h"

namespace warpfold {

// Gives the code with `(x = v, x *= 1)` in place of each `x = v`.
inline Stmt *withNoticedAssignments(const Place &Here, Stmt *Code, const ValueDecl *Variable) {
  if (!Code || isa<OMPAtomicDirective>(Code))
    return Code;
  if (auto *Region = dyn_cast<CapturedStmt>(Code)) {
    setCode(*Region, withNoticedAssignments(Here, Region->getCapturedStmt(), Variable));
    return Code;
  }
  for (Stmt *&Child : Code->children())
    Child = withNoticedAssignments(Here, Child, Variable);
  auto *Assignment = dyn_cast<BinaryOperator>(Code);
  if (!Assignment || Assignment->getOpcode() != BO_Assign || named(Assignment->getLHS()->IgnoreParens()) != Variable)
    return Code;
  const SourceLocation At = Assignment->getOperatorLoc();
  const bool IsPointer = Variable->getType()->isPointerType();
  Expr *const Neutral = Here.Actions.ActOnIntegerConstant(At, !IsPointer).get();
  Expr *const Again =
      Here.Actions.CreateBuiltinBinOp(At, IsPointer ? BO_AddAssign : BO_MulAssign, Assignment->getLHS(), Neutral).get();
  return Again ? BinaryOperator::Create(Here.context(), Assignment, Again, BO_Comma, Assignment->getType(), VK_PRValue,
                                        OK_Ordinary, At, {})
               : Code;
}

inline void repairConditional(const Place &Here, OMPExecutableDirective &Directive) {
  for (const OMPLastprivateClause *Clause : Directive.getClausesOfKind<OMPLastprivateClause>())
    if (Clause->getKind() == OMPC_LASTPRIVATE_conditional && !Here.context().getLangOpts().CPlusPlus)
      for (const Stmt *Item : Clause->children())
        withNoticedAssignments(Here, Directive.getAssociatedStmt(), named(Item));
}

} // namespace warpfold
