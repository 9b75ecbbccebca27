// Facts and moves of single instructions.

#include "borrow.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

extern "C" {

bool warpfoldSameOperation(LLVMValueRef A, LLVMValueRef B) {
  return unwrap<Instruction>(A)->isSameOperationAs(unwrap<Instruction>(B)) && !unwrap<Instruction>(A)->isVolatile();
}

bool warpfoldMayWrite(LLVMValueRef I) { return unwrap<Instruction>(I)->mayWriteToMemory(); }

void warpfoldClearFastMath(LLVMValueRef I) {
  if (isa<FPMathOperator>(unwrap(I)))
    unwrap<Instruction>(I)->copyFastMathFlags(FastMathFlags());
}

void warpfoldLowerAtomic(LLVMValueRef I) {
  if (auto *Update = dyn_cast<AtomicRMWInst>(unwrap(I)))
    lowerAtomicRMWInst(warpfold::replaceByTwin(Update));
  else
    lowerAtomicCmpXchgInst(warpfold::replaceByTwin(unwrap<AtomicCmpXchgInst>(I)));
}

void warpfoldMoveBefore(LLVMValueRef I, LLVMValueRef Other) {
  Instruction *Next = unwrap<Instruction>(Other);
  unwrap<Instruction>(I)->moveBefore(*Next->getParent(), Next->getIterator());
}

LLVMBasicBlockRef warpfoldSplitBlock(LLVMValueRef At) {
  Instruction *I = unwrap<Instruction>(At);
  return wrap(I->getParent()->splitBasicBlock(I));
}
}
