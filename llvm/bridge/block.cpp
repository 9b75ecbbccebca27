// Copies of blocks.

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

extern "C" {

// Replaces each block of the array by its copy. Copies refer to one another as the originals did.
void warpfoldCloneBlocks(LLVMBasicBlockRef *Blocks, size_t Count) {
  ValueToValueMapTy Map;
  SmallVector<BasicBlock *> Copies;
  for (size_t I = 0; I < Count; I++) {
    BasicBlock *Original = unwrap(Blocks[I]);
    Copies.push_back(CloneBasicBlock(Original, Map, "", Original->getParent()));
    Map[Original] = Copies.back();
    Blocks[I] = wrap(Copies.back());
  }
  remapInstructionsInBlocks(Copies, Map);
}
}
