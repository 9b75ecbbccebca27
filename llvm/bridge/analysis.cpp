// Dominators and loops.

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

// The least that any exit allows, as the unroller counts. Another exit may end the loop sooner. 0 if there is none.
static unsigned constantTrips(const Loop &L, ScalarEvolution &Evolution) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  unsigned Least = 0;
  for (const BasicBlock *Block : Exiting)
    if (const unsigned Trips = Evolution.getSmallConstantTripCount(&L, Block); Trips && (!Least || Trips < Least))
      Least = Trips;
  return Least;
}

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

// Calls `Choose` for each loop of the source that has constant trips and no pragma, inner ones first.
void warpfoldUnrollLoops(LLVMValueRef Handle, void *State, bool (*Choose)(void *, LLVMBasicBlockRef, uint32_t)) {
  Function &F = *unwrap<Function>(Handle);
  DominatorTree Tree(F);
  LoopInfo Loops(Tree);
  const TargetLibraryInfoImpl Known((Triple(F.getParent()->getTargetTriple())));
  TargetLibraryInfo Library(Known);
  AssumptionCache Assumptions(F);
  ScalarEvolution Evolution(F, Library, Assumptions, Tree, Loops);
  for (auto All = Loops.getLoopsInPreorder(); !All.empty();) {
    Loop *L = All.pop_back_val();
    const bool IsFree = L->getLoopID() && hasUnrollTransformation(L) == TM_Unspecified &&
                        !findStringMetadataForLoop(L, "llvm.loop.unroll.full");
    // The unroller heeds this whatever its value. With 0, LLVM does not warn the user if the loop stays.
    if (const unsigned Trips = IsFree ? constantTrips(*L, Evolution) : 0;
        Trips && Choose(State, wrap(L->getHeader()), Trips))
      addStringMetadataToLoop(L, "llvm.loop.unroll.full", 0);
  }
}
}
