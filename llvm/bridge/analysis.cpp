// Dominators and loops.

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

extern "C" {

DominatorTree *warpfoldCreateDominators(LLVMValueRef F) { return new DominatorTree(*unwrap<Function>(F)); }

void warpfoldDisposeDominators(DominatorTree *Tree) { delete Tree; }

bool warpfoldDominates(DominatorTree *Tree, LLVMValueRef Definition, LLVMValueRef User) {
  return Tree->dominates(unwrap(Definition), unwrap<Instruction>(User));
}

// Calls `Visit` for each block of each loop. A loop's number is above those of the loops around it.
void warpfoldVisitLoops(LLVMValueRef F, void *State, void (*Visit)(void *, size_t, LLVMBasicBlockRef)) {
  const DominatorTree Tree(*unwrap<Function>(F));
  const LoopInfo Loops(Tree);
  size_t Number = 0;
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    for (const BasicBlock *Block : L->blocks())
      Visit(State, Number, wrap(Block));
    ++Number;
  }
}
}
