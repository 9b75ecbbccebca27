// Builds ordinary expressions for the elements and bounds of an array section.
#pragma once

#include "declarations.h"

namespace warpfold {

class ExpressionBuilder {
protected:
  ASTContext &Context;
  Sema &Actions;
  SourceLocation At;

  explicit ExpressionBuilder(Sema &Actions) : Context(Actions.getASTContext()), Actions(Actions) {}

  Expr *number(uint64_t Value) const { return IntegerLiteral::Create(Context, {64, Value}, Context.LongTy, At); }

  Expr *asLong(Expr *Value) const {
    return Actions.ImpCastExprToType(Actions.DefaultLvalueConversion(Value).get(), Context.LongTy, CK_IntegralCast)
        .get();
  }

  Expr *arithmetic(Expr *Left, BinaryOperatorKind Operator, Expr *Right) const {
    return BinaryOperator::Create(Context, asLong(Left), asLong(Right), Operator, Context.LongTy, VK_PRValue,
                                  OK_Ordinary, At, {});
  }

  Expr *addressOf(Expr *Element) const {
    return UnaryOperator::Create(Context, Element, UO_AddrOf, Context.getPointerType(Element->getType()), VK_PRValue,
                                 OK_Ordinary, At, false, {});
  }

  Expr *element(Expr *Array, Expr *Index) const {
    return Array && Index ? Actions.CreateBuiltinArraySubscriptExpr(Array, At, asLong(Index), At).get() : nullptr;
  }

  Expr *sizeOf(Expr *Operand) const {
    return new (Context) UnaryExprOrTypeTraitExpr(UETT_SizeOf, Operand, Context.getSizeType(), At, At);
  }

  // `Declared` differs from the expression's type for a parameter, which has decayed.
  Expr *lastIndex(Expr *Array, QualType Declared) const {
    if (const ConstantArrayType *Fixed = Context.getAsConstantArrayType(Declared))
      return number(Fixed->getSize().getZExtValue() - 1);
    if (!Array || !Array->getType()->isVariableArrayType())
      return nullptr;
    return arithmetic(arithmetic(sizeOf(Array), BO_Div, sizeOf(element(Array, number(0)))), BO_Sub, number(1));
  }

  Expr *withoutSections(Expr *Part, bool IsLast) const {
    if (auto *Element = dyn_cast<ArraySubscriptExpr>(Part->IgnoreParenImpCasts()))
      return element(withoutSections(Element->getBase(), IsLast), Element->getIdx());
    auto *Section = dyn_cast<ArraySectionExpr>(Part->IgnoreParenImpCasts());
    if (!Section)
      return Part->IgnoreParenImpCasts();
    Expr *Array = withoutSections(Section->getBase(), IsLast);
    Expr *Index = Section->getLowerBound() ? Section->getLowerBound() : number(0);
    if (IsLast && Section->getLength())
      Index = arithmetic(arithmetic(Index, BO_Add, Section->getLength()), BO_Sub, number(1));
    else if (IsLast && Section->getColonLocFirst().isValid())
      Index = lastIndex(Array, ArraySectionExpr::getBaseOriginalType(Section->getBase()));
    return element(Array, Index);
  }

  // Of a variadic function that the passes know.
  Expr *call(StringRef Name, QualType Result, ArrayRef<QualType> Parameters, ArrayRef<Expr *> Arguments) const {
    FunctionDecl *Function = withOwnName(declareFunction(Context, At, Name, Result, Parameters, /*IsVariadic=*/true));
    return CallExpr::Create(Context, pointerTo(Function, At), Arguments, Result, VK_PRValue, At, {});
  }
};

} // namespace warpfold
