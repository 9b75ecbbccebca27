// Has a plain assignment in C count for `lastprivate(conditional:)`. Clang notices only the compound ones there.
#pragma once

#include "items.h"

namespace warpfold {

// `x = v` becomes `(x = v, x *= 1)`.
inline void noticeAssignments(const Place &Here, Stmt *Parent, const ValueDecl *Variable) {
  if (auto *Inner = dyn_cast<OMPExecutableDirective>(Parent)) {
    if (Inner->hasAssociatedStmt() && !isa<OMPAtomicDirective>(Inner))
      noticeAssignments(Here, Inner->getRawStmt(), Variable);
    return;
  }
  for (Stmt *&Child : Parent->children()) {
    if (Child)
      noticeAssignments(Here, Child, Variable);
    auto *Assignment = dyn_cast_or_null<BinaryOperator>(Child);
    if (!Assignment || Assignment->getOpcode() != BO_Assign || named(Assignment->getLHS()->IgnoreParens()) != Variable)
      continue;
    const SourceLocation At = Assignment->getOperatorLoc();
    const bool IsPointer = Variable->getType()->isPointerType();
    const ExprResult Again =
        Here.Actions.CreateBuiltinBinOp(At, IsPointer ? BO_AddAssign : BO_MulAssign, Assignment->getLHS(),
                                        Here.Actions.ActOnIntegerConstant(At, !IsPointer).get());
    if (Again.isUsable())
      Child = BinaryOperator::Create(Here.context(), Assignment, Again.get(), BO_Comma, Assignment->getType(),
                                     VK_PRValue, OK_Ordinary, At, {});
  }
}

inline void repairConditional(const Place &Here, OMPExecutableDirective &Directive) {
  for (const OMPLastprivateClause *Clause : Directive.getClausesOfKind<OMPLastprivateClause>())
    if (Clause->getKind() == OMPC_LASTPRIVATE_conditional && !Here.context().getLangOpts().CPlusPlus)
      for (const Stmt *Item : Clause->children())
        noticeAssignments(Here, Directive.getRawStmt(), named(Item));
}

} // namespace warpfold
