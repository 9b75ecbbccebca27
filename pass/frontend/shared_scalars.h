// Lets the threads of a target region share a scalar that no clause makes private.
//
// OpenMP gives the region one copy of it. Clang passes it on by value, to each team and on a combined directive to each
// thread.
#pragma once

#include "captures.h"

namespace warpfold {

// Where a region does more with a variable than read it.
struct Changes {
  bool InAtomic = false, InOtherConstruct = false, Elsewhere = false, BesideBarrier = false, InTeams = false;

  void find(const Stmt *Code, const ValueDecl *Variable, bool Changes::*Place = &Changes::Elsewhere) {
    if (const auto *Read = dyn_cast_or_null<ImplicitCastExpr>(Code);
        !Code || (Read && Read->getCastKind() == CK_LValueToRValue && isa<DeclRefExpr>(Read->getSubExpr())))
      return;
    if (const auto *Directive = dyn_cast<OMPExecutableDirective>(Code))
      return findWithin(*Directive, Variable, Place);
    this->*Place |= isa<DeclRefExpr>(Code) && declaresSameEntity(named(Code), Variable);
    for (const Stmt *Child : Code->children())
      find(Child, Variable, Place);
  }

private:
  void findWithin(const OMPExecutableDirective &Directive, const ValueDecl *Variable, bool Changes::*Place) {
    InTeams |= isOpenMPTeamsDirective(Directive.getDirectiveKind());
    BesideBarrier |= isa<OMPBarrierDirective>(Directive);
    InOtherConstruct |=
        lists<OMPReductionClause>(Directive, Variable) || lists<OMPLastprivateClause>(Directive, Variable);
    if (!isa<OMPLoopDirective>(Directive))
      Place = isa<OMPAtomicDirective>(Directive) ? &Changes::InAtomic : &Changes::InOtherConstruct;
    if (Directive.hasAssociatedStmt())
      find(Directive.getRawStmt(), Variable, Place);
  }
};

inline CapturedStmt &kernelOf(OMPExecutableDirective &Target) {
  return *cast<CapturedStmt>(cast<CapturedStmt>(Target.getAssociatedStmt())->getCapturedStmt());
}

inline void shareScalar(ASTContext &Context, OMPExecutableDirective &Target, const ValueDecl *Variable, bool IsDevice) {
  Changes Found;
  Found.find(Target.getRawStmt(), Variable);
  const auto drop = [&] {
    dropImplicitCopies(Context, Target, [&](const ValueDecl *Copied) { return declaresSameEntity(Copied, Variable); });
  };
  // Teams can share only such a counter. The host's clause has the launch make its one copy.
  if (Found.InAtomic && !Found.InOtherConstruct && !Found.Elsewhere && Variable->getType()->isArithmeticType() &&
      (Found.InTeams || isOpenMPTeamsDirective(Target.getDirectiveKind())) &&
      !lists<OMPSharedClause>(Target, Variable)) {
    captureByReference(Context, Target, Variable);
    if (IsDevice)
      drop();
    return;
  }
  // Many programs use such a variable as each thread's temporary. On the device, the passes tell those apart.
  const bool MayHandOver = Found.Elsewhere && !isa<OMPLoopDirective>(Target) && (IsDevice || Found.BesideBarrier);
  if (isOpenMPParallelDirective(Target.getDirectiveKind()) &&
      (Found.InAtomic || Found.InOtherConstruct || MayHandOver)) {
    captureByReference(Context, *kernelOf(Target).getCapturedStmt(), Variable);
    drop();
  }
}

inline void shareScalars(ASTContext &Context, OMPExecutableDirective &Target, bool IsDevice) {
  for (const CapturedStmt::Capture &Capture : kernelOf(Target).captures())
    if (const VarDecl *Variable = Capture.capturesVariableByCopy() ? Capture.getCapturedVar() : nullptr;
        Variable && !isa<OMPCapturedExprDecl>(Variable) && !Variable->getType()->isVariablyModifiedType() &&
        !lists<OMPFirstprivateClause>(Target, Variable) && !lists<OMPLastprivateClause>(Target, Variable) &&
        !lists<OMPReductionClause>(Target, Variable) && !lists<OMPLinearClause>(Target, Variable))
      shareScalar(Context, Target, Variable, IsDevice);
}

} // namespace warpfold
