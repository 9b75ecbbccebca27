// Attributes of functions and calls.

#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

template <class FunctionOrCall> static void clearAttributes(FunctionOrCall &Holder, unsigned Index, bool OnlyStrings) {
  LLVMContext &Context = Holder.getContext();
  const AttributeList All = Holder.getAttributes();
  if (!All.hasAttributesAtIndex(Index))
    return;
  AttrBuilder Kept(Context);
  for (const Attribute &A : All.getAttributes(Index))
    if (OnlyStrings && !A.isStringAttribute())
      Kept.addAttribute(A);
  Holder.setAttributes(All.removeAttributesAtIndex(Context, Index).addAttributesAtIndex(Context, Index, Kept));
}

extern "C" {

void warpfoldClearAttributes(LLVMValueRef Holder, uint32_t Index, bool OnlyStrings) {
  if (auto *F = dyn_cast<Function>(unwrap(Holder)))
    clearAttributes(*F, Index, OnlyStrings);
  else
    clearAttributes(*unwrap<CallBase>(Holder), Index, OnlyStrings);
}
}
