// Lets the threads of a target region share a scalar that no clause makes private.
//
// OpenMP gives the region one copy of it. Clang passes it on by value, to each team and on a combined directive to each
// thread.
#pragma once

#include "captures.h"

#include <clang/Lex/Lexer.h>

namespace warpfold {

inline bool mayHaveSeveralTeams(const OMPExecutableDirective &Directive) {
  const auto *Count = Directive.getSingleClause<OMPNumTeamsClause>();
  const auto *Literal =
      Count ? dyn_cast<IntegerLiteral>(cast<Expr>(*Count->children().begin())->IgnoreParenImpCasts()) : nullptr;
  return isOpenMPTeamsDirective(Directive.getDirectiveKind()) && !(Literal && Literal->getValue() == 1);
}

// Where a region does more with a variable than read it.
class Changes {
public:
  bool ByAtomic = false, InOtherConstruct = false, Elsewhere = false;
  // Whether an `atomic` directive that no macro has made gives a thread its value.
  bool IsCaptured = false, HasTeams = false;

  Changes(const OMPExecutableDirective &Target, const ValueDecl *Variable)
      : HasTeams(mayHaveSeveralTeams(Target)), Variable(Variable) {
    find(Target.getRawStmt(), Elsewhere);
  }

private:
  const ValueDecl *Variable;

  bool isVariable(const Stmt *Code) const {
    return isa<DeclRefExpr>(Code) && declaresSameEntity(named(Code), Variable);
  }

  void find(const Stmt *Code, bool &Place) {
    if (const auto *Read = dyn_cast_or_null<ImplicitCastExpr>(Code);
        !Code || (Read && Read->getCastKind() == CK_LValueToRValue && isVariable(Read->getSubExpr())))
      return;
    if (const auto *Directive = dyn_cast<OMPExecutableDirective>(Code))
      return findWithin(*Directive, Place);
    Place |= isVariable(Code);
    for (const Stmt *Child : Code->children())
      find(Child, Place);
  }

  void findWithin(const OMPExecutableDirective &Directive, bool &Place) {
    const OpenMPDirectiveKind Kind = Directive.getDirectiveKind();
    HasTeams |= mayHaveSeveralTeams(Directive);
    InOtherConstruct |=
        lists<OMPReductionClause>(Directive, Variable) || lists<OMPLastprivateClause>(Directive, Variable);
    const auto *Atomic = dyn_cast<OMPAtomicDirective>(&Directive);
    if (Atomic && Atomic->getX() && isVariable(Atomic->getX()->IgnoreParenImpCasts())) {
      ByAtomic = true;
      IsCaptured |= Atomic->getV() && Atomic->getBeginLoc().isFileID();
    } else if (Directive.hasAssociatedStmt()) {
      const bool IsForAll = Atomic || isa<OMPLoopDirective>(Directive) || isOpenMPParallelDirective(Kind);
      find(Directive.getRawStmt(), IsForAll || Kind == OMPD_teams ? Place : InOtherConstruct);
    }
  }
};

inline CapturedStmt &kernelOf(OMPExecutableDirective &Target) {
  return *cast<CapturedStmt>(cast<CapturedStmt>(Target.getAssociatedStmt())->getCapturedStmt());
}

// The host and the device must agree on a kernel's parameters.
inline bool mayDifferOnHost(const ASTContext &Context, const OMPExecutableDirective &Target) {
  const SourceManager &Sources = Context.getSourceManager();
  const CharSourceRange Range = Sources.getExpansionRange(Target.getAssociatedStmt()->getSourceRange());
  const StringRef Text = Lexer::getSourceText(Range, Sources, Context.getLangOpts());
  return Text.contains("endif") || Text.contains("metadirective");
}

inline void shareScalar(const Place &Here, OMPExecutableDirective &Target, const ValueDecl *Variable, bool IsDevice) {
  ASTContext &Context = Here.context();
  const Changes Found(Target, Variable);
  const auto drop = [&] {
    dropImplicitCopies(Context, Target, [&](const ValueDecl *Copied) { return declaresSameEntity(Copied, Variable); });
  };
  // Teams can share only such a counter. The host's clause has the launch make its one copy, which for a deferred one
  // is too late.
  if (Found.HasTeams && Found.IsCaptured && !Found.InOtherConstruct && !Found.Elsewhere) {
    if (!Variable->getType()->isArithmeticType() || lists<OMPSharedClause>(Target, Variable) ||
        Target.hasClausesOfKind<OMPNowaitClause>() || mayDifferOnHost(Context, Target)) {
      if (IsDevice)
        Here.refuse(Target.getBeginLoc(), "clang gives each team a copy of the counter '" +
                                              Variable->getNameAsString() + "'; map it [WF160]");
      return;
    }
    captureByReference(Context, kernelOf(Target), Variable);
    renameKernel(Target);
    if (IsDevice)
      drop();
    return;
  }
  // Many programs use such a variable as each thread's temporary. On the device, the passes tell those apart.
  const bool MayHandOver = Found.Elsewhere && IsDevice && !isa<OMPLoopDirective>(Target);
  if (isOpenMPParallelDirective(Target.getDirectiveKind()) &&
      (Found.ByAtomic || Found.InOtherConstruct || MayHandOver)) {
    captureByReference(Context, *kernelOf(Target).getCapturedStmt(), Variable);
    drop();
  }
}

inline void shareScalars(const Place &Here, OMPExecutableDirective &Target, bool IsDevice) {
  if (const auto *Default = Target.getSingleClause<OMPDefaultClause>();
      Default && Default->getDefaultKind() == llvm::omp::DefaultKind::OMP_DEFAULT_firstprivate)
    return;
  for (const CapturedStmt::Capture &Capture : kernelOf(Target).captures())
    if (const VarDecl *Variable = Capture.capturesVariableByCopy() ? Capture.getCapturedVar() : nullptr;
        Variable && !isa<OMPCapturedExprDecl>(Variable) && !Variable->getType()->isVariablyModifiedType() &&
        !lists<OMPFirstprivateClause>(Target, Variable) && !lists<OMPLastprivateClause>(Target, Variable) &&
        !lists<OMPReductionClause>(Target, Variable) && !lists<OMPLinearClause>(Target, Variable))
      shareScalar(Here, Target, Variable, IsDevice);
}

} // namespace warpfold
