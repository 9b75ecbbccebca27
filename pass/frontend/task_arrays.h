// Keeps clang from crashing on a task reduction over an array whose `declare reduction` has no initializer.
//
// It then walks the original beside the copy, but has not been given the original. So the item gets a declaration of
// its own, whose initializer does what the default does.
#pragma once

#include "items.h"

namespace warpfold {

inline void spellOutInitializer(const Place &Here, const Item &Each) {
  auto *Call = dyn_cast<CallExpr>(Each.Combiner);
  auto *Callee = Call ? dyn_cast<OpaqueValueExpr>(Call->getCallee()) : nullptr;
  auto *Name = Callee ? dyn_cast<DeclRefExpr>(Callee->getSourceExpr()->IgnoreImpCasts()) : nullptr;
  auto *Written = Name ? dyn_cast<OMPDeclareReductionDecl>(Name->getDecl()) : nullptr;
  if (!Each.ServesTasks || !Written || Written->getInitializer() || !Each.variable()->getType()->isArrayType())
    return;

  ASTContext &Context = Here.context();
  const SourceLocation At = Written->getLocation();
  const QualType Type = Each.element();
  auto *Own = OMPDeclareReductionDecl::Create(Context, Written->getDeclContext(), At, Written->getDeclName(),
                                              Written->getType(), nullptr);
  const auto nameOf = [&](ValueDecl *Declaration) {
    return DeclRefExpr::Create(Context, {}, {}, Declaration, false, At, Declaration->getType(), VK_LValue);
  };
  const auto variable = [&] { return VarDecl::Create(Context, Own, At, At, nullptr, Type, nullptr, SC_None); };
  VarDecl *const Copy = variable();
  Expr *const Default = Each.variable()->getInit();
  Copy->setInit(Default ? Default : new (Context) ImplicitValueInitExpr(Type));
  Each.variable()->setInit(nullptr);
  Own->setCombiner(Written->getCombiner());
  Own->setCombinerData(Written->getCombinerIn(), Written->getCombinerOut());
  Own->setInitializerData(nameOf(variable()), nameOf(Copy));
  Own->setInitializer(Copy->getInit(), DirectInitializer);
  Call->setCallee(new (Context) OpaqueValueExpr(At, Callee->getType(), VK_PRValue, OK_Ordinary, nameOf(Own)));
}

} // namespace warpfold
