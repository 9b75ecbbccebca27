// Cloning and a few analyses that LLVM's C API does not expose.

#include "llvm/ADT/DenseSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

#include <cstring>

using namespace llvm;

// Moves a function into a new object, at none of the `Known` addresses. The old one is leaked, so that no other
// function can get its address.
static void reseat(Function *Old, ArrayRef<LLVMValueRef> Known) {
  const DenseSet<LLVMValueRef> Avoid(Known.begin(), Known.end());
  SmallVector<Function *> Tried;
  do
    Tried.push_back(
        Function::Create(Old->getFunctionType(), Old->getLinkage(), Old->getAddressSpace(), "", Old->getParent()));
  while (Avoid.contains(wrap(Tried.back())));
  Function *New = Tried.pop_back_val();
  for (Function *Rejected : Tried)
    Rejected->eraseFromParent();

  New->copyAttributesFrom(Old);
  New->setComdat(Old->getComdat());
  New->copyMetadata(Old, 0);
  New->takeName(Old);
  New->splice(New->end(), Old);
  for (Argument &Parameter : Old->args())
    Parameter.replaceAllUsesWith(New->getArg(Parameter.getArgNo()));
  Old->replaceAllUsesWith(New);
  Old->setComdat(nullptr);
  Old->dropAllReferences();
  Old->removeFromParent();
}

extern "C" {

LLVMValueRef warpfoldCloneFunction(LLVMValueRef F) {
  ValueToValueMapTy Map;
  return wrap(CloneFunction(unwrap<Function>(F), Map));
}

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

LLVMBasicBlockRef warpfoldSplitBlock(LLVMValueRef At) {
  Instruction *I = unwrap<Instruction>(At);
  return wrap(I->getParent()->splitBasicBlock(I));
}

void warpfoldRemoveUnreachableBlocks(LLVMValueRef F) { EliminateUnreachableBlocks(*unwrap<Function>(F)); }

LLVMValueRef warpfoldStripOffsets(LLVMModuleRef M, LLVMValueRef Pointer, int64_t *Offset) {
  const DataLayout &Layout = unwrap(M)->getDataLayout();
  APInt Sum(Layout.getIndexTypeSizeInBits(unwrap(Pointer)->getType()), 0);
  Value *Base = unwrap(Pointer)->stripAndAccumulateConstantOffsets(Layout, Sum, /*AllowNonInbounds=*/true);
  *Offset = Sum.getSExtValue();
  return wrap(Base);
}

bool warpfoldSameOperation(LLVMValueRef A, LLVMValueRef B) {
  return unwrap<Instruction>(A)->isSameOperationAs(unwrap<Instruction>(B)) && !unwrap<Instruction>(A)->isVolatile();
}

// Passes values through the stack where new edges let a use be reached without its definition.
void warpfoldRestoreDominance(LLVMValueRef F) {
  const DominatorTree Tree(*unwrap<Function>(F));
  SmallVector<Instruction *> Broken;
  for (Instruction &I : instructions(*unwrap<Function>(F)))
    if (!all_of(I.uses(), [&](const Use &U) { return Tree.dominates(&I, U); }))
      Broken.push_back(&I);
  for (Instruction *I : Broken)
    DemoteRegToStack(*I);
}

// Releases differ in which of these places hold the bound. `Known` are the addresses that earlier passes saw functions
// at.
void warpfoldSetMaxThreads(LLVMValueRef Kernel, uint32_t Threads, const LLVMValueRef *Known, size_t Count) {
  Function *F = unwrap<Function>(Kernel);
  for (const char *Name : {"omp_target_thread_limit", "nvvm.maxntid"})
    if (F->hasFnAttribute(Name))
      F->addFnAttr(Name, std::to_string(Threads));
  NamedMDNode *Annotations = F->getParent()->getNamedMetadata("nvvm.annotations");
  if (!Annotations)
    return;
  Metadata *Bound = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(F->getContext()), Threads));
  for (MDNode *Node : Annotations->operands())
    if (Node->getNumOperands() == 3 && Node->getOperand(0).get() == ConstantAsMetadata::get(F) &&
        Node->getOperand(1).get() == MDString::get(F->getContext(), "maxntidx")) {
      Node->replaceOperandWith(2, Bound);
      // The back end has cached each function's annotations by its address, and the cache is out of reach. At the
      // address of an erased function, this one would not even be a kernel.
      return reseat(F, {Known, Count});
    }
}

void warpfoldKeepLoopRolled(LLVMValueRef Latch) {
  LLVMContext &Context = unwrap(Latch)->getContext();
  MDNode *Loop =
      MDNode::getDistinct(Context, {nullptr, MDNode::get(Context, MDString::get(Context, "llvm.loop.unroll.disable"))});
  Loop->replaceOperandWith(0, Loop);
  unwrap<Instruction>(Latch)->setMetadata(LLVMContext::MD_loop, Loop);
}

DominatorTree *warpfoldCreateDominators(LLVMValueRef F) { return new DominatorTree(*unwrap<Function>(F)); }
void warpfoldDisposeDominators(DominatorTree *Tree) { delete Tree; }
bool warpfoldDominates(DominatorTree *Tree, LLVMValueRef Definition, LLVMValueRef User) {
  return Tree->dominates(unwrap(Definition), unwrap<Instruction>(User));
}

// 1 for a constructor, 2 for a destructor, 0 for anything else. `Name` ends in a zero byte.
int warpfoldStructorKind(const char *Name) {
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name) || !Demangler.isCtorOrDtor())
    return 0;
  char *Base = Demangler.getFunctionBaseName(nullptr, nullptr);
  const int Kind = Base && Base[0] == '~' ? 2 : 1;
  free(Base);
  return Kind;
}

// False unless `Name` is a function's. The caller frees both parts with LLVMDisposeMessage.
bool warpfoldFunctionName(const char *Name, char **Scope, char **Parameters) {
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name) || !Demangler.isFunction())
    return false;
  *Scope = Demangler.getFunctionDeclContextName(nullptr, nullptr);
  *Parameters = Demangler.getFunctionParameters(nullptr, nullptr);
  return true;
}

// The caller frees the result with LLVMDisposeMessage.
char *warpfoldDemangle(const char *Name, size_t Length) { return strdup(demangle(std::string(Name, Length)).c_str()); }
}
