// Makes a `simd` directive inside another one, for what clang does with its reduction clauses.
#pragma once

#include "items.h"

namespace warpfold {

class InnerSimd {
public:
  InnerSimd(ASTContext &Context, OMPExecutableDirective &Outer)
      : Context(Context), Around(*Outer.getInnermostCapturedStmt()), At(Outer.getBeginLoc()) {}

  Expr *number(unsigned Value) const { return IntegerLiteral::Create(Context, {32, Value}, Context.IntTy, At); }

  DeclRefExpr *variable() const {
    auto *Variable =
        VarDecl::Create(Context, Around.getCapturedDecl(), At, At, nullptr, Context.IntTy, nullptr, SC_None);
    Variable->setImplicit();
    Variable->addAttr(NoDebugAttr::CreateImplicit(Context));
    return DeclRefExpr::Create(Context, {}, {}, Variable, false, At, Context.IntTy, VK_LValue);
  }

  // Those of a loop that runs once.
  OMPLoopBasedDirective::HelperExprs once() const {
    OMPLoopBasedDirective::HelperExprs Parts;
    Parts.clear(1);
    DeclRefExpr *const Counter = variable();
    const auto apply = [&](BinaryOperatorKind Operator, Expr *Left, unsigned Value) {
      const QualType Type = Operator == BO_Assign ? QualType(Context.IntTy) : Context.getLogicalOperationType();
      return BinaryOperator::Create(Context, Left, number(Value), Operator, Type, VK_PRValue, OK_Ordinary, At, {});
    };
    Parts.IterationVarRef = Counter;
    Parts.LastIteration = Parts.CalcLastIteration = Parts.Inits[0] = Parts.Updates[0] = Parts.Finals[0] = number(0);
    Parts.PreCond = number(1);
    Parts.Init = apply(BO_Assign, Counter, 0);
    Parts.Cond =
        apply(BO_EQ,
              ImplicitCastExpr::Create(Context, Context.IntTy, CK_LValueToRValue, Counter, nullptr, VK_PRValue, {}), 0);
    Parts.Inc = apply(BO_Assign, Counter, 1);
    Parts.Counters[0] = variable();
    Parts.PrivateCounters[0] = variable();
    return Parts;
  }

  Stmt *create(SmallVector<OMPClause *> Clauses, Stmt *Body, const OMPLoopBasedDirective::HelperExprs &Parts) const {
    // Otherwise LLVM warns that it cannot vectorise the loop.
    Clauses.push_back(new (Context) OMPIfClause(OMPD_simd, number(0), nullptr, OMPD_unknown, At, At, At, At, At));
    auto *Loop = new (Context) ForStmt(Context, nullptr, nullptr, nullptr, nullptr, Body, At, At, At);
    return createSimd(Context, At, Clauses, inlinedRegion(Context, Loop, Around.getCapturedDecl(), Around), Parts);
  }

private:
  ASTContext &Context;
  CapturedStmt &Around;
  const SourceLocation At;
};

} // namespace warpfold
