// Constant offsets.

#include "llvm/IR/Module.h"

using namespace llvm;

extern "C" {

LLVMValueRef warpfoldStripOffsets(LLVMModuleRef M, LLVMValueRef Pointer, int64_t *Offset) {
  const DataLayout &Layout = unwrap(M)->getDataLayout();
  APInt Sum(Layout.getIndexTypeSizeInBits(unwrap(Pointer)->getType()), 0);
  Value *Base = unwrap(Pointer)->stripAndAccumulateConstantOffsets(Layout, Sum, /*AllowNonInbounds=*/true);
  *Offset = Sum.getSExtValue();
  return wrap(Base);
}
}
