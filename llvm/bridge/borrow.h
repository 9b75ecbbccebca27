// Erasing that frees nothing while Rust has borrowed the module, since Rust may still hold a handle.
//
// Bridge code must never call eraseFromParent, nor give an LLVM utility that frees its input a value that Rust has
// seen. It erases through these functions, and gives such a utility a twin.

#pragma once

#include "llvm/IR/Instructions.h"

namespace warpfold {

// The value must be unused.
void erase(llvm::Instruction *I);
void erase(llvm::GlobalObject *G);

// Only these blocks may branch to these blocks. Other uses of their instructions become poison.
void eraseBlocks(llvm::ArrayRef<llvm::BasicBlock *> Blocks);

// Gives `New` the name and the uses of `Old`, in their order, and erases `Old`.
template <class Kind> void takePlaceOf(Kind *New, Kind *Old) {
  New->takeName(Old);
  Old->replaceAllUsesWith(New);
  New->reverseUseList();
  erase(Old);
}

// Erases an instruction, and returns the copy that now has its place. No handle names the copy, so LLVM may free it.
template <class Kind> Kind *replaceByTwin(Kind *Old) {
  llvm::Instruction *Twin = Old->clone();
  Twin->insertInto(Old->getParent(), Old->getIterator());
  takePlaceOf<llvm::Instruction>(Twin, Old);
  return llvm::cast<Kind>(Twin);
}

} // namespace warpfold
