// Makes the functions through which the front-end part speaks to the passes.
#pragma once

#include "clang.h"

namespace warpfold {

// Its symbol is mangled, unless `symbolName` is added.
inline FunctionDecl *declareFunction(ASTContext &Context, SourceLocation At, StringRef Name, QualType Result,
                                     ArrayRef<QualType> Parameters, bool IsVariadic = false) {
  FunctionProtoType::ExtProtoInfo Details;
  Details.Variadic = IsVariadic;
  const QualType Type = Context.getFunctionType(Result, Parameters, Details);
  auto *Function = FunctionDecl::Create(Context, Context.getTranslationUnitDecl(), At, At, &Context.Idents.get(Name),
                                        Type, Context.getTrivialTypeSourceInfo(Type), SC_Extern);
  SmallVector<ParmVarDecl *> Declared;
  for (QualType Each : Parameters)
    Declared.push_back(ParmVarDecl::Create(Context, Function, At, At, nullptr, Each, nullptr, SC_None, nullptr));
  Function->setParams(Declared);
  Function->setImplicit();
  Function->addAttr(NoThrowAttr::CreateImplicit(Context));
  Function->addAttr(NoDebugAttr::CreateImplicit(Context));
  return Function;
}

inline FunctionDecl *withOwnName(FunctionDecl *Function) {
  return Function->addAttr(symbolName(Function->getASTContext(), Function->getName())), Function;
}

inline Expr *nameOf(FunctionDecl *Function, SourceLocation At) {
  return DeclRefExpr::Create(Function->getASTContext(), {}, {}, Function, false, At, Function->getType(), VK_LValue);
}

inline Expr *pointerTo(FunctionDecl *Function, SourceLocation At) {
  const ASTContext &Context = Function->getASTContext();
  return ImplicitCastExpr::Create(Context, Context.getPointerType(Function->getType()), CK_FunctionToPointerDecay,
                                  nameOf(Function, At), nullptr, VK_PRValue, {});
}

inline void markForDevice(FunctionDecl &Function) {
  ASTContext &Context = Function.getASTContext();
  if (Context.getLangOpts().CUDA)
    Function.addAttr(CUDADeviceAttr::CreateImplicit(Context));
  else
    Function.addAttr(OMPDeclareTargetDeclAttr::CreateImplicit(
        Context, OMPDeclareTargetDeclAttr::MT_To, OMPDeclareTargetDeclAttr::DT_Any, nullptr, false, /*Level=*/-1));
}

// A device function that a pass reads and removes. It is weak, so that files still link if no pass does.
inline FunctionDecl *defineMarker(ASTContext &Context, StringRef Name, ArrayRef<QualType> Parameters,
                                  ArrayRef<Stmt *> Body) {
  const SourceManager &Sources = Context.getSourceManager();
  const SourceLocation At = Sources.getLocForStartOfFile(Sources.getMainFileID());
  FunctionDecl *Function = withOwnName(declareFunction(Context, At, Name, Context.VoidTy, Parameters));
  // Linkage follows the type as written. A local class there would make the function internal, and so unused.
  Function->setTypeSourceInfo(Context.getTrivialTypeSourceInfo(Context.getFunctionType(Context.VoidTy, {}, {})));
  Function->setBody(CompoundStmt::Create(Context, Body, {}, At, At));
  Function->addAttr(WeakAttr::CreateImplicit(Context));
  markForDevice(*Function);
  return Function;
}

} // namespace warpfold
