// Linking, inlining, loops and SSA repair, for src/ir/surgery.rs.

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

extern "C" {

void warpfoldMarkUsed(LLVMValueRef Global) {
  auto *G = unwrap<GlobalValue>(Global);
  appendToCompilerUsed(*G->getParent(), {G});
}

// Consumes `Library`, which takes on the module's target and loses its flags, since they could clash.
bool warpfoldLinkInto(LLVMModuleRef Into, LLVMModuleRef Library) {
  Module &M = *unwrap(Into);
  std::unique_ptr<Module> From(unwrap(Library));
  From->setTargetTriple(M.getTargetTriple());
  From->setDataLayout(M.getDataLayout());
  for (NamedMDNode &Node : make_early_inc_range(From->named_metadata()))
    From->eraseNamedMetadata(&Node);
  return !Linker::linkModules(M, std::move(From));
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

LLVMValueRef warpfoldDemoteUses(LLVMValueRef I) { return wrap(DemoteRegToStack(*unwrap<Instruction>(I))); }
LLVMValueRef warpfoldDemotePhi(LLVMValueRef Phi) { return wrap(DemotePHIToStack(unwrap<PHINode>(Phi))); }

void warpfoldPromote(LLVMValueRef F, LLVMValueRef *Slots, size_t Count) {
  SmallVector<AllocaInst *> Allocas;
  for (size_t I = 0; I < Count; I++)
    if (auto *Alloca = dyn_cast<AllocaInst>(unwrap(Slots[I])); Alloca && isAllocaPromotable(Alloca))
      Allocas.push_back(Alloca);
  DominatorTree Tree(*unwrap<Function>(F));
  PromoteMemToReg(Allocas, Tree);
}

bool warpfoldCanInline(LLVMValueRef Call) {
  const CallBase &CB = *unwrap<CallBase>(Call);
  Function *Callee = CB.getCalledFunction();
  return Callee && !Callee->isDeclaration() && !CB.hasOperandBundles() && !Callee->hasGC() &&
         !Callee->hasPersonalityFn() && isInlineViable(*Callee).isSuccess();
}

bool warpfoldInline(LLVMValueRef Call) {
  InlineFunctionInfo Info;
  return InlineFunction(*unwrap<CallBase>(Call), Info, /*MergeAttributes=*/true).isSuccess();
}

bool warpfoldMayWrite(LLVMValueRef I) { return unwrap<Instruction>(I)->mayWriteToMemory(); }
bool warpfoldIsConvergent(LLVMValueRef Call) { return unwrap<CallBase>(Call)->isConvergent(); }
bool warpfoldIsMustTail(LLVMValueRef Call) { return unwrap<CallBase>(Call)->isMustTailCall(); }

// -1 if the instruction has no type tag.
int warpfoldAccessesVtablePointer(LLVMValueRef I) {
  const MDNode *Tag = unwrap<Instruction>(I)->getMetadata(LLVMContext::MD_tbaa);
  return Tag ? Tag->isTBAAVtableAccess() : -1;
}

// Makes a call direct, without the metadata that only an indirect call may have.
void warpfoldSetCallee(LLVMValueRef Call, LLVMValueRef Callee) {
  CallBase &CB = *unwrap<CallBase>(Call);
  CB.setCalledOperand(unwrap(Callee));
  CB.setMetadata(LLVMContext::MD_prof, nullptr);
  CB.setMetadata(LLVMContext::MD_callees, nullptr);
}
}
