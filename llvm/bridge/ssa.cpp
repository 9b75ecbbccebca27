// Demotes values to the stack, and promotes them again.

#include "borrow.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

extern "C" {

LLVMValueRef warpfoldDemoteUses(LLVMValueRef I) { return wrap(DemoteRegToStack(*unwrap<Instruction>(I))); }

LLVMValueRef warpfoldDemotePhi(LLVMValueRef Phi) {
  return wrap(DemotePHIToStack(warpfold::replaceByTwin(unwrap<PHINode>(Phi))));
}

// `Slots` may hold stale addresses.
void warpfoldPromote(LLVMValueRef F, const LLVMValueRef *Slots, size_t Count) {
  DenseSet<LLVMValueRef> Promotable;
  for (Instruction &I : unwrap<Function>(F)->getEntryBlock())
    if (auto *Slot = dyn_cast<AllocaInst>(&I))
      if (isAllocaPromotable(Slot) && all_of(Slot->users(), [](User *U) { return isa<LoadInst, StoreInst>(U); }))
        Promotable.insert(wrap(Slot));

  SmallVector<AllocaInst *> Twins;
  for (LLVMValueRef Slot : ArrayRef(Slots, Count)) {
    if (!Promotable.erase(Slot))
      continue;
    // Oldest first, so that the twins come in the same order.
    const SmallVector<User *> Accesses(unwrap(Slot)->users());
    for (User *Access : reverse(Accesses))
      warpfold::replaceByTwin(cast<Instruction>(Access));
    Twins.push_back(warpfold::replaceByTwin(unwrap<AllocaInst>(Slot)));
  }
  DominatorTree Tree(*unwrap<Function>(F));
  PromoteMemToReg(Twins, Tree);
}
}
