// Constant offsets and aggregates.

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

extern "C" {

LLVMValueRef warpfoldAggregateLike(LLVMValueRef Old, LLVMValueRef *Handles, size_t Count) {
  const ArrayRef<Constant *> Elements(unwrap<Constant>(Handles, Count), Count);
  Type *Whole = unwrap(Old)->getType();
  return wrap(Whole->isArrayTy() ? ConstantArray::get(cast<ArrayType>(Whole), Elements)
                                 : ConstantStruct::get(cast<StructType>(Whole), Elements));
}

LLVMValueRef warpfoldStripOffsets(LLVMModuleRef M, LLVMValueRef Pointer, int64_t *Offset) {
  const DataLayout &Layout = unwrap(M)->getDataLayout();
  APInt Sum(Layout.getIndexTypeSizeInBits(unwrap(Pointer)->getType()), 0);
  Value *Base = unwrap(Pointer)->stripAndAccumulateConstantOffsets(Layout, Sum, /*AllowNonInbounds=*/true);
  *Offset = Sum.getSExtValue();
  return wrap(Base);
}
}
