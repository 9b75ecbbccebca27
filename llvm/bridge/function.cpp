// Copies and repairs of whole functions, and the bounds of kernels.

#include "borrow.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

static Function *declareLike(Function *Old, const Twine &Name = "") {
  return Function::Create(Old->getFunctionType(), Function::ExternalLinkage, Old->getAddressSpace(), Name,
                          Old->getParent());
}

static constexpr StringRef SparePrefix = "__warpfold_spare.";

// The back end has cached each function's annotations by its address, and the cache is out of reach. So `New` must lie
// where no function has. That holds for one that is made before LLVM's passes have freed any, because
// warpfoldEndBorrow keeps those that ours erase.
static void moveTo(Function *New, Function *Old) {
  New->setLinkage(Old->getLinkage());
  New->copyAttributesFrom(Old);
  New->setComdat(Old->getComdat());
  New->copyMetadata(Old, 0);
  New->takeName(Old);
  New->splice(New->end(), Old);
  for (Argument &Parameter : Old->args())
    Parameter.replaceAllUsesWith(New->getArg(Parameter.getArgNo()));
  Old->replaceAllUsesWith(New);
  warpfold::erase(Old);
}

static void release(Function *Spare) {
  removeFromUsedLists(*Spare->getParent(), [&](Constant *Used) { return Used == Spare; });
  Spare->removeDeadConstantUsers();
}

static bool hasBound(const Function &Kernel) {
  return any_of(Kernel.getAttributes().getFnAttrs(),
                [](Attribute It) { return It.isStringAttribute() && It.getKindAsString().take_front(5) == "nvvm."; });
}

static void removeEdge(BasicBlock *From, BasicBlock *To) {
  To->removePredecessor(From, /*KeepOneInputPHIs=*/true);
  for (PHINode &Phi : make_early_inc_range(To->phis()))
    if (Value *Only = Phi.hasConstantValue()) {
      Phi.replaceAllUsesWith(Only);
      warpfold::erase(&Phi);
    }
}

extern "C" {

LLVMValueRef warpfoldCloneFunction(LLVMValueRef F) {
  ValueToValueMapTy Map;
  return wrap(CloneFunction(unwrap<Function>(F), Map));
}

// No handle names the copy's instructions yet, so LLVM may free them.
LLVMValueRef warpfoldCloneInRegisters(LLVMValueRef F) {
  Function *Copy = unwrap<Function>(warpfoldCloneFunction(F));
  FunctionAnalysisManager Analyses;
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return TargetIRAnalysis(); });
  Analyses.registerPass([] { return AssumptionAnalysis(); });
  Analyses.registerPass([] { return DominatorTreeAnalysis(); });
  // A round can free a variable whose address another one held.
  constexpr unsigned MostRounds = 8;
  for (unsigned Round = 0; Round < MostRounds; Round++)
    if (SROAPass(SROAOptions::PreserveCFG).run(*Copy, Analyses).areAllPreserved())
      break;
  return wrap(Copy);
}

// LLVM's EliminateUnreachableBlocks would free the blocks, and the phis that it folds.
void warpfoldRemoveUnreachableBlocks(LLVMValueRef F) {
  df_iterator_default_set<BasicBlock *> Reachable;
  for ([[maybe_unused]] BasicBlock *Block : depth_first_ext(unwrap<Function>(F), Reachable)) {
  }
  SmallVector<BasicBlock *> Dead;
  for (BasicBlock &Block : *unwrap<Function>(F))
    if (!Reachable.count(&Block))
      Dead.push_back(&Block);
  for (BasicBlock *Block : Dead)
    for (BasicBlock *Successor : successors(Block))
      if (Reachable.count(Successor))
        removeEdge(Block, Successor);
  warpfold::eraseBlocks(Dead);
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

// Releases differ in which of these places hold the bound.
void warpfoldSetMaxThreads(LLVMValueRef Kernel, uint32_t Threads, bool AnnotationsAreCached) {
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
      if (AnnotationsAreCached)
        moveTo(declareLike(F), F);
      return;
    }
}

void warpfoldReserveAddress(LLVMValueRef Kernel) {
  Function *F = unwrap<Function>(Kernel);
  if (!hasBound(*F))
    appendToCompilerUsed(*F->getParent(), declareLike(F, SparePrefix + F->getName()));
}

bool warpfoldReleaseAddresses(LLVMModuleRef Handle) {
  SmallVector<Function *> Spares;
  for (Function &F : *unwrap(Handle))
    if (F.getName().take_front(SparePrefix.size()) == SparePrefix)
      Spares.push_back(&F);
  for (Function *Spare : Spares) {
    release(Spare);
    warpfold::erase(Spare);
  }
  return !Spares.empty();
}

bool warpfoldSetMaxRegisters(LLVMValueRef Kernel, uint32_t Registers, bool AnnotationsAreCached) {
  Function *F = unwrap<Function>(Kernel);
  if (hasBound(*F))
    return false;
  if (!AnnotationsAreCached) {
    F->addFnAttr("nvvm.maxnreg", std::to_string(Registers));
    return true;
  }
  Function *Spare = F->getParent()->getFunction((SparePrefix + F->getName()).str());
  if (!Spare || Spare->getFunctionType() != F->getFunctionType())
    return false;
  LLVMContext &Context = F->getContext();
  NamedMDNode *Annotations = F->getParent()->getOrInsertNamedMetadata("nvvm.annotations");
  Metadata *Own = ConstantAsMetadata::get(F);
  for (const MDNode *Node : Annotations->operands())
    if (Node->getNumOperands() > 1 && Node->getOperand(0).get() == Own &&
        Node->getOperand(1).get() != MDString::get(Context, "kernel"))
      return false;
  Metadata *Bound = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), Registers));
  Annotations->addOperand(MDNode::get(Context, {Own, MDString::get(Context, "maxnreg"), Bound}));
  release(Spare);
  moveTo(Spare, F);
  return true;
}

bool warpfoldHideMaxThreads(LLVMValueRef Kernel, uint32_t Threads, bool AnnotationsAreCached) {
  Function *F = unwrap<Function>(Kernel);
  const auto Holds = [&](const char *Name) {
    return F->getFnAttribute(Name).getValueAsString() == std::to_string(Threads);
  };
  if (!Holds("omp_target_thread_limit"))
    return false;
  if (!AnnotationsAreCached) {
    const bool Hides = Holds("nvvm.maxntid") && !F->hasFnAttribute("nvvm.minctasm");
    if (Hides)
      F->removeFnAttr("nvvm.maxntid");
    return Hides;
  }
  NamedMDNode *Annotations = F->getParent()->getOrInsertNamedMetadata("nvvm.annotations");
  const auto Is = [F = ConstantAsMetadata::get(F)](const MDNode *Node, StringRef Key) {
    return Node->getNumOperands() == 3 && Node->getOperand(0).get() == F &&
           cast<MDString>(Node->getOperand(1))->getString() == Key;
  };
  SmallVector<MDNode *> Kept;
  for (MDNode *Node : Annotations->operands())
    if (Is(Node, "minctasm"))
      return false;
    else if (!Is(Node, "maxntidx"))
      Kept.push_back(Node);
    else if (!mdconst::extract<ConstantInt>(Node->getOperand(2))->equalsInt(Threads))
      return false;
  Annotations->clearOperands();
  for (MDNode *Node : Kept)
    Annotations->addOperand(Node);
  moveTo(declareLike(F), F);
  return true;
}
}
