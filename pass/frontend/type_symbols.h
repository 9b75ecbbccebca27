// Builds the expressions through which the passes learn of types. pass/src/cxx/types.rs reads what they become.
//
// A type T is the address of an undefined function `__warpfold_type(T *)`. So it is a constant, and the code generator
// spells it, which alone knows the numbers that unnamed types have in the names of vtables.
#pragma once

#include "declarations.h"

namespace warpfold {

class TypeSymbols {
public:
  explicit TypeSymbols(ASTContext &Context) : Context(Context) {}

  ASTContext &Context;

  FunctionDecl *symbol(QualType Type) {
    Qualifiers Dropped;
    Type = Context.getCanonicalType(Context.getUnqualifiedArrayType(Type.getNonReferenceType(), Dropped));
    FunctionDecl *&Known = Symbols[Type.getTypePtr()];
    if (!Known)
      Known = declareFunction(Context, {},
                              isExternallyVisible(Type->getLinkage()) ? "__warpfold_type" : "__warpfold_local_type",
                              Context.VoidTy, {Context.getPointerType(Type)});
    return Known;
  }

  Expr *address(QualType Type) { return convert(pointerTo(symbol(Type), {}), Context.VoidPtrTy); }

  Expr *number(int64_t Value) const {
    return IntegerLiteral::Create(Context, {64, uint64_t(Value)}, Context.LongLongTy, {});
  }

  Expr *convert(Expr *Pointer, QualType To) const {
    return ImplicitCastExpr::Create(Context, To, CK_BitCast, Pointer, nullptr, VK_PRValue, {});
  }

  // The function gives a `void *`, and its parameters have the types of the arguments.
  Expr *call(StringRef Name, ArrayRef<Expr *> Arguments, SourceLocation At = {}) {
    FunctionDecl *&Function = Functions[Name];
    if (!Function) {
      SmallVector<QualType> Parameters;
      for (const Expr *Each : Arguments)
        Parameters.push_back(Each->getType());
      Function = withOwnName(declareFunction(Context, {}, Name, Context.VoidPtrTy, Parameters));
    }
    return CallExpr::Create(Context, pointerTo(Function, At), Arguments, Context.VoidPtrTy, VK_PRValue, At, {});
  }

private:
  llvm::DenseMap<const Type *, FunctionDecl *> Symbols;
  llvm::StringMap<FunctionDecl *> Functions;
};

} // namespace warpfold
