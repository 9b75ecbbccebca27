// Lets CUDA's device code call the inline methods of `std::type_info` and `std::type_index`, which are host functions.
#pragma once

#include "clang.h"

namespace warpfold {

inline bool isTypeInfoClass(const CXXRecordDecl *Class) {
  if (!Class || !Class->getIdentifier() || !Class->isInStdNamespace())
    return false;
  const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Class);
  if (Instance && Class->getName() == "hash" && !Instance->isDependentContext()) {
    const TemplateArgument &Key = Instance->getTemplateArgs()[0];
    return Key.getKind() == TemplateArgument::Type && isTypeInfoClass(Key.getAsType()->getAsCXXRecordDecl());
  }
  return Class->getName() == "type_info" || Class->getName() == "type_index";
}

// Only once the namespace is closed, or a method's definition would not match its declaration.
inline void admitTypeInfoMethods(Decl *Declaration) {
  if (isa<LinkageSpecDecl, NamespaceDecl>(Declaration))
    return (void)llvm::for_each(cast<DeclContext>(Declaration)->decls(), admitTypeInfoMethods);
  const auto *Class = dyn_cast<CXXRecordDecl>(Declaration);
  if (!isTypeInfoClass(Class))
    return;
  for (CXXMethodDecl *Method : Class->methods())
    if (Method->hasBody() && !Method->isVirtual())
      for (FunctionDecl *Each : Method->redecls())
        if (!Each->hasAttr<CUDADeviceAttr>()) {
          Each->addAttr(CUDAHostAttr::CreateImplicit(Class->getASTContext()));
          Each->addAttr(CUDADeviceAttr::CreateImplicit(Class->getASTContext()));
        }
}

} // namespace warpfold
