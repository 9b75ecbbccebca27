// Metadata of instructions.

#include "llvm/IR/Metadata.h"
#include "llvm/IR/Instruction.h"

using namespace llvm;

extern "C" {

void warpfoldClearMetadata(LLVMValueRef Holder) {
  Instruction *I = unwrap<Instruction>(Holder);
  SmallVector<std::pair<unsigned, MDNode *>> All;
  I->getAllMetadataOtherThanDebugLoc(All);
  for (const auto &Entry : All)
    I->setMetadata(Entry.first, nullptr);
}

// -1 if the instruction has no type tag.
int warpfoldAccessesVtablePointer(LLVMValueRef I) {
  const MDNode *Tag = unwrap<Instruction>(I)->getMetadata(LLVMContext::MD_tbaa);
  return Tag ? Tag->isTBAAVtableAccess() : -1;
}

void warpfoldHintLoop(LLVMValueRef Latch, const char *Hint) {
  LLVMContext &Context = unwrap(Latch)->getContext();
  MDNode *Loop = MDNode::getDistinct(Context, {nullptr, MDNode::get(Context, MDString::get(Context, Hint))});
  Loop->replaceOperandWith(0, Loop);
  unwrap<Instruction>(Latch)->setMetadata(LLVMContext::MD_loop, Loop);
}
}
