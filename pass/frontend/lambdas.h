// Captures what a lambda refers to, where only a directive inside the target region names the lambda.
//
// Clang's kernel points the lambda's references at its own versions of those variables. But it has them only if the
// `target` directive's own code names the lambda, and for a combined directive it then reads an address that is not
// there.
#pragma once

#include "captures.h"
#include "maps.h"

namespace warpfold {

inline bool onlyReads(const Stmt *Code, const VarDecl *Variable) {
  const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Code);
  if (!Code ||
      (Cast && Cast->getCastKind() == CK_LValueToRValue && isa<DeclRefExpr>(Cast->getSubExpr()->IgnoreParens())))
    return true;
  if (const auto *Lambda = dyn_cast<LambdaExpr>(Code))
    return onlyReads(Lambda->getBody(), Variable);
  if (const auto *Inner = dyn_cast<OMPExecutableDirective>(Code))
    return !Inner->hasAssociatedStmt() || onlyReads(Inner->getRawStmt(), Variable);
  const auto *Name = dyn_cast<DeclRefExpr>(Code);
  return !(Name && Name->getDecl() == Variable) &&
         llvm::all_of(Code->children(), [&](const Stmt *Child) { return onlyReads(Child, Variable); });
}

// A pointer would go by value, which loses a change to one that the program has mapped.
inline bool changesPointer(const CXXRecordDecl &Lambda, const VarDecl *Variable) {
  const auto changes = [&](const FunctionDecl *Each) { return !onlyReads(Each->getBody(), Variable); };
  const FunctionTemplateDecl *Generic = Lambda.getDependentLambdaCallOperator();
  return Variable->getType().getNonReferenceType()->isPointerType() &&
         (Generic ? llvm::any_of(Generic->specializations(), changes) : changes(Lambda.getLambdaCallOperator()));
}

inline SmallVector<VarDecl *> referencesOfLambdas(const CapturedStmt &Region) {
  SmallVector<VarDecl *> Found;
  for (const CapturedStmt::Capture &Capture : Region.captures())
    if (Capture.capturesVariable())
      if (const auto *Class = Capture.getCapturedVar()->getType().getNonReferenceType()->getAsCXXRecordDecl())
        for (const LambdaCapture &Each :
             Class->isLambda() ? Class->captures() : CXXRecordDecl::capture_const_range({}, {}))
          if (auto *Variable = Each.getCaptureKind() == LCK_ByRef ? dyn_cast<VarDecl>(Each.getCapturedVar()) : nullptr)
            if (!changesPointer(*Class, Variable))
              Found.push_back(Variable);
  return Found;
}

// The region of the directive's task may have a variable that the kernel's lacks. `IsInRegion` says that a region of
// the host lies around the directive, so that no other is within reach.
inline void captureLambdaReferences(const Place &Here, OMPExecutableDirective &Target, bool IsInRegion) {
  ASTContext &Context = Here.context();
  const auto task = [&] { return cast<CapturedStmt>(Target.getAssociatedStmt()); };
  for (VarDecl *Variable : referencesOfLambdas(*task())) {
    const QualType Type = Variable->getType().getNonReferenceType();
    const bool IsOwn =
        !IsInRegion && Variable->getParentFunctionOrMethod() == Here.Function && !Variable->isInitCapture();
    if (!Type->isObjectType() || Type->isIncompleteType() || Type->isVariablyModifiedType() ||
        !(IsOwn || task()->capturesVariable(Variable)))
      continue;
    // A pointer is translated if it goes by value. Anything else is mapped, and a constant must not be copied back.
    const bool ByCopy = Type->isPointerType();
    auto *Reference = DeclRefExpr::Create(Context, {}, {}, Variable, !IsOwn, Target.getBeginLoc(), Type, VK_LValue);
    if (!cast<CapturedStmt>(task()->getCapturedStmt())->capturesVariable(Variable)) {
      renameKernel(Target);
      if (!ByCopy && Type.isConstant(Context) && !isMapped(Target, Variable))
        addMap(Context, Target, {MapStep(Reference, Variable, false)}, OMPC_MAP_to, /*IsImplicit=*/true);
    }
    captureThroughout(Context, Target, *Reference, ByCopy);
  }
}

} // namespace warpfold
