// Links a library without letting LLVM free a global of the module.

#include "borrow.h"

#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

// The linker frees the global that it replaces, so it gets one that no handle names.
static void replaceByStandIn(GlobalObject *Old) {
  GlobalObject *New;
  if (auto *F = dyn_cast<Function>(Old)) {
    Function *Declaration =
        Function::Create(F->getFunctionType(), F->getLinkage(), F->getAddressSpace(), "", F->getParent());
    Declaration->copyAttributesFrom(F);
    New = Declaration;
  } else {
    auto *G = cast<GlobalVariable>(Old);
    Constant *List = G->hasAppendingLinkage() && G->hasInitializer() ? G->getInitializer() : nullptr;
    auto *Variable = new GlobalVariable(*Old->getParent(), Old->getValueType(), G->isConstant(), Old->getLinkage(),
                                        List, "", nullptr, Old->getThreadLocalMode(), Old->getAddressSpace());
    Variable->copyAttributesFrom(G);
    New = Variable;
  }
  if (New->hasAvailableExternallyLinkage())
    New->setLinkage(GlobalValue::ExternalLinkage);
  warpfold::takePlaceOf(New, Old);
}

extern "C" {

// Consumes `Library`, which takes on the module's target and loses its flags, since they could clash.
bool warpfoldLinkInto(LLVMModuleRef Into, LLVMModuleRef Library) {
  Module &M = *unwrap(Into);
  std::unique_ptr<Module> From(unwrap(Library));
  From->setTargetTriple(M.getTargetTriple());
  From->setDataLayout(M.getDataLayout());
  for (NamedMDNode &Node : make_early_inc_range(From->named_metadata()))
    From->eraseNamedMetadata(&Node);
  for (GlobalValue &Defined : From->global_values()) {
    GlobalValue *Own = M.getNamedValue(Defined.getName());
    if (!Own || Own->hasLocalLinkage() || Defined.hasLocalLinkage() || Defined.isDeclaration())
      continue;
    if (isa<Function, GlobalVariable>(Own) && (Own->isDeclarationForLinker() || Own->hasAppendingLinkage()))
      replaceByStandIn(cast<GlobalObject>(Own));
    else if (Own->isDeclarationForLinker())
      return false; // An available_externally alias, which clang never emits.
    else if (Own->isWeakForLinker())
      Defined.setLinkage(GlobalValue::LinkOnceAnyLinkage);
  }
  return !Linker::linkModules(M, std::move(From));
}
}
