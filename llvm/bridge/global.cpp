// Declarations, and the registration of global variables.

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#if LLVM_VERSION_MAJOR >= 18
#include "llvm/Frontend/Offloading/Utility.h"
#else
#include "llvm/Frontend/OpenMP/OMPIRBuilder.h"
#endif

using namespace llvm;

extern "C" {

void warpfoldAddOffloadEntry(LLVMValueRef Handle, const char *Text, size_t Length) {
  auto *Variable = unwrap<GlobalVariable>(Handle);
  Module &M = *Variable->getParent();
  const StringRef Name(Text, Length);
  const uint64_t Bytes = M.getDataLayout().getTypeAllocSize(Variable->getValueType());
#if LLVM_VERSION_MAJOR >= 21
  offloading::emitOffloadingEntry(M, object::OFK_OpenMP, Variable, Name, Bytes, 0, 0);
#elif LLVM_VERSION_MAJOR == 20
  offloading::emitOffloadingEntry(M, object::OFK_OpenMP, Variable, Name, Bytes, 0, 0, "llvm_offload_entries");
#elif LLVM_VERSION_MAJOR >= 18
  offloading::emitOffloadingEntry(M, Variable, Name, Bytes, 0, 0, "omp_offloading_entries");
#else
  OpenMPIRBuilder Builder(M);
  Builder.initialize();
  Builder.emitOffloadingEntry(Variable, Name, Bytes, 0);
#endif
}

void warpfoldExemptFromSanitizers(LLVMValueRef Variable) {
  GlobalValue::SanitizerMetadata Exempt;
  Exempt.NoAddress = Exempt.NoHWAddress = true;
  unwrap<GlobalVariable>(Variable)->setSanitizerMetadata(Exempt);
}

LLVMValueRef warpfoldDeclareLike(LLVMValueRef Handle) {
  Function *Old = unwrap<Function>(Handle);
  LLVMContext &Context = Old->getContext();
  Function *New = Function::Create(Old->getFunctionType(), Function::ExternalLinkage, "", Old->getParent());
  New->setAttributes(Old->getAttributes().removeFnAttributes(Context));
  for (StringRef Name : {"target-cpu", "target-features"})
    if (Old->hasFnAttribute(Name))
      New->addFnAttr(Old->getFnAttribute(Name));
  New->setConvergent();
  return wrap(New);
}

void warpfoldTakeCalleesAttributes(LLVMValueRef Handle) {
  auto *Call = unwrap<CallBase>(Handle);
  Call->setAttributes(Call->getCalledFunction()->getAttributes().removeFnAttributes(Call->getContext()));
}
}
