// Repairs the variables that a construct captures or makes private, other than those that it reduces.
#pragma once

#include "captures.h"

namespace warpfold {

// Clang has the runtime allocate a place for some variables that a region has by value, if it knows their clause. For a
// pointer to a variable-length array it never fills that place, and for a reference or a member it puts the address
// there. These now stay on the stack, from where the passes move them.
inline void keepCopiesOnStack(const OMPExecutableDirective &Directive) {
  const Stmt *Code = Directive.hasAssociatedStmt() ? Directive.getAssociatedStmt() : nullptr;
  for (; const auto *Region = dyn_cast_or_null<CapturedStmt>(Code); Code = Region->getCapturedStmt())
    for (auto [Capture, Field] : llvm::zip(Region->captures(), Region->getCapturedRecordDecl()->fields()))
      if ((Field->getType()->isPointerType() && Field->getType()->isVariablyModifiedType()) ||
          (Capture.capturesVariableByCopy() && Capture.getCapturedVar()->getType()->isReferenceType()))
        Field->dropAttr<OMPCaptureKindAttr>();
}

// The `parallel` part shares every variable from outside, but clang gives the tasks copies of them.
inline void shareWithTasks(ASTContext &Context, OMPExecutableDirective &Directive) {
  const OpenMPDirectiveKind Kind = Directive.getDirectiveKind();
  if (!isOpenMPTaskLoopDirective(Kind) || !isOpenMPParallelDirective(Kind) ||
      Directive.hasClausesOfKind<OMPDefaultClause>())
    return;
  const auto isShared = [](const ValueDecl *Copied) { return !isa<OMPCapturedExprDecl>(Copied); };
  for (OMPClause *Clause : Directive.clauses())
    if (isa_and_nonnull<OMPFirstprivateClause>(Clause) && Clause->isImplicit())
      for (Stmt *Item : Clause->children())
        if (isShared(named(Item)))
          captureThroughout(Context, Directive, *cast<DeclRefExpr>(Item)),
              captureByReference(Context, Directive, named(Item));
  dropImplicitCopies(Context, Directive, isShared);
}

// A target task gets one element's room for its copy of such an array, and clang writes past the task's end.
inline void refuseArrayInTask(const Place &Here, const OMPExecutableDirective &Target) {
  const bool LimitsThreads = Target.hasClausesOfKind<OMPThreadLimitClause>() &&
                             Here.context().getLangOpts().OpenMP >= 51 &&
                             !isOpenMPTeamsDirective(Target.getDirectiveKind());
  if (!LimitsThreads && llvm::none_of(Target.clauses(), [](const OMPClause *Each) {
        return isa_and_nonnull<OMPNowaitClause, OMPDependClause, OMPInReductionClause>(Each);
      }))
    return;
  for (const OMPFirstprivateClause *Clause : Target.getClausesOfKind<OMPFirstprivateClause>())
    for (const Stmt *Item : Clause->children())
      if (cast<Expr>(Item)->getType()->isVariableArrayType())
        Here.refuse(Item->getBeginLoc(), "clang overruns a target task's copy of a variable-length array; "
                                         "use 'map(to:)' [WF160]");
}

// The private copy of a reference would get the reference's storage. Unlike the clauses that copy, `private` need not
// show the passes how large the object is.
inline void unshareLargeReferences(const ASTContext &Context, const OMPExecutableDirective &Directive) {
  constexpr CharUnits::QuantityType LeastAllocation = 16;
  for (const OMPPrivateClause *Clause : Directive.getClausesOfKind<OMPPrivateClause>())
    for (const Expr *Private : Clause->private_copies()) {
      ValueDecl *Copy = const_cast<ValueDecl *>(cast<DeclRefExpr>(Private)->getDecl());
      const auto *Original = Copy->getAttr<OMPReferencedVarAttr>();
      if (Original && cast<DeclRefExpr>(Original->getRef())->getDecl()->getType()->isReferenceType() &&
          Context.getTypeSizeInChars(Copy->getType()).getQuantity() > LeastAllocation)
        Copy->dropAttr<OMPReferencedVarAttr>();
    }
}

// With -fopenmp-cuda-mode, clang forgets the copies of a target directive's `lastprivate`, and all threads use the
// original.
inline void supplyLastCopies(const Place &Here, OMPExecutableDirective &Directive) {
  for (OMPClause *Clause : Directive.clauses())
    if (auto *Last = dyn_cast_or_null<OMPLastprivateClause>(Clause))
      for (auto [Item, Private] : llvm::zip(Last->children(), Last->private_copies()))
        if (const ValueDecl *Original = named(Item);
            !Private && Original && !lists<OMPFirstprivateClause>(Directive, Original)) {
          const SourceLocation At = Item->getBeginLoc();
          const QualType Type = Original->getType().getNonReferenceType().getUnqualifiedType();
          auto *Copy = VarDecl::Create(Here.context(), const_cast<DeclContext *>(Original->getDeclContext()), At, At,
                                       Original->getIdentifier(), Type, nullptr, SC_None);
          Copy->setImplicit();
          Here.Actions.ActOnUninitializedDecl(Copy);
          Private = DeclRefExpr::Create(Here.context(), {}, {}, Copy, false, At, Type, VK_LValue);
        }
}

// The device runtime frees an untied task after each of its parts, and clang destroys its copies once too often. Any
// task may stay with one thread, and clang ignores the clause that takes this one's place.
inline void tieTask(ASTContext &Context, OMPExecutableDirective &Directive) {
  if (!Directive.hasClausesOfKind<OMPUntiedClause>())
    return;
  for (OMPClause *&Clause : partsOf(Directive)->getClauses())
    if (isa_and_nonnull<OMPUntiedClause>(Clause))
      Clause = new (Context) OMPMergeableClause(Clause->getBeginLoc(), Clause->getEndLoc());
}

} // namespace warpfold
