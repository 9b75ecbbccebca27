// What is put off until Rust gives a module back: freeing erased values, and writing llvm.compiler.used.

#include "borrow.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <deque>

using namespace llvm;

namespace {

constexpr StringLiteral GraveyardName = "warpfold: erased globals";

// LLVM cannot be kept from freeing a compound constant, so a handle to one checks this flag.
struct Watch final : CallbackVH {
  explicit Watch(Value *V) : CallbackVH(V) {}
  void deleted() override {
    Freed = true;
    setValPtr(nullptr);
  }
  bool Freed = false;
};

struct Borrow {
  explicit Borrow(LLVMContext &Context) : Graveyard(GraveyardName, Context) {}

  // LLVM's C API takes every global to be in a module. Erased instructions and blocks have no parent.
  Module Graveyard;
  std::vector<Instruction *> Instructions;
  std::vector<BasicBlock *> Blocks;
  std::vector<std::unique_ptr<Module>> Libraries;
  std::vector<WeakTrackingVH> MarkedUsed;
  std::deque<Watch> Watches;
  DenseMap<Value *, Watch *> WatchOf;
  Borrow *Next = nullptr;
};

// One for each context in which this thread has borrowed a module.
thread_local Borrow *Borrows = nullptr;

Borrow *&borrowIn(LLVMContext &Context) {
  Borrow **Link = &Borrows;
  while (*Link && &(*Link)->Graveyard.getContext() != &Context)
    Link = &(*Link)->Next;
  return *Link;
}

bool isErased(const Value *V) {
  if (const auto *I = dyn_cast<Instruction>(V))
    return !I->getParent();
  if (const auto *Block = dyn_cast<BasicBlock>(V))
    return !Block->getParent();
  if (const auto *Parameter = dyn_cast<Argument>(V))
    return isErased(Parameter->getParent());
  const auto *G = dyn_cast<GlobalValue>(V);
  return G && G->getParent()->getName() == GraveyardName;
}

// inkwell's own methods can give an erased value new uses.
void dropUses(Value *V) {
  if (!V->use_empty())
    V->replaceAllUsesWith(PoisonValue::get(V->getType()));
}

void writeUsedList(Module &M, ArrayRef<WeakTrackingVH> Marked) {
  SmallVector<GlobalValue *> Globals;
  for (Value *V : Marked)
    if (auto *G = dyn_cast_or_null<GlobalValue>(V); G && G->getParent() == &M)
      Globals.push_back(G);
  if (!Globals.empty())
    appendToCompilerUsed(M, Globals);
}

} // namespace

void warpfold::erase(Instruction *I) {
  // What the destructor does for debug info.
  if (I->isUsedByMetadata())
    ValueAsMetadata::handleRAUW(I, LLVM_VERSION_MAJOR < 20 ? UndefValue::get(I->getType())
                                                           : PoisonValue::get(I->getType()));
  I->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  I->dropAllReferences();
  I->removeFromParent();
  borrowIn(I->getContext())->Instructions.push_back(I);
}

void warpfold::eraseBlocks(ArrayRef<BasicBlock *> Blocks) {
  for (BasicBlock *Block : Blocks) {
    while (!Block->empty()) {
      dropUses(&Block->back());
      erase(&Block->back());
    }
#if LLVM_VERSION_MAJOR >= 19
    // The context keeps the block's debug records by its address, and would give them to the next block there.
    if (DbgMarker *Records = Block->getTrailingDbgRecords()) {
      Records->eraseFromParent();
      Block->deleteTrailingDbgRecords();
    }
#endif
    Block->removeFromParent();
    borrowIn(Block->getContext())->Blocks.push_back(Block);
  }
}

void warpfold::erase(GlobalObject *G) {
  Module &Graveyard = borrowIn(G->getContext())->Graveyard;
  if (G->isUsedByMetadata())
    ValueAsMetadata::handleDeletion(G);
  G->setComdat(nullptr);
  G->removeFromParent();
  if (auto *F = dyn_cast<Function>(G)) {
    Graveyard.getFunctionList().push_back(F);
    eraseBlocks(SmallVector<BasicBlock *>(make_pointer_range(*F)));
    F->dropAllReferences();
    return;
  }
  auto *Variable = cast<GlobalVariable>(G);
  Variable->setInitializer(nullptr);
  Variable->dropAllReferences();
#if LLVM_VERSION_MAJOR >= 17
  Graveyard.insertGlobalVariable(Variable);
#else
  Graveyard.getGlobalList().push_back(Variable);
#endif
}

extern "C" {

bool warpfoldBeginBorrow(LLVMModuleRef M) {
  Borrow *&Link = borrowIn(unwrap(M)->getContext());
  if (Link)
    return false;
  Link = new Borrow(unwrap(M)->getContext());
  return true;
}

// With `KeepFunctionAddresses`, the empty shell of each erased function is leaked, so that no later one gets its
// address.
void warpfoldEndBorrow(LLVMModuleRef M, bool KeepFunctionAddresses) {
  Borrow *&Link = borrowIn(unwrap(M)->getContext());
  const std::unique_ptr<Borrow> Ended(Link);
  Link = Ended->Next;
  writeUsedList(*unwrap(M), Ended->MarkedUsed);

  Ended->Libraries.clear();
  for (Instruction *I : Ended->Instructions) {
    dropUses(I);
    I->deleteValue();
  }
  for (BasicBlock *Block : Ended->Blocks)
    if (Block->hasAddressTaken() || Block->use_empty())
      delete Block;
  for (GlobalObject &G : Ended->Graveyard.global_objects())
    dropUses(&G);
  while (KeepFunctionAddresses && !Ended->Graveyard.empty())
    Ended->Graveyard.begin()->removeFromParent();
}

void warpfoldKeepWhileBorrowed(LLVMModuleRef Library) {
  borrowIn(unwrap(Library)->getContext())->Libraries.emplace_back(unwrap(Library));
}

// Null for a value that is not freed during the borrow.
const bool *warpfoldWatch(LLVMValueRef Handle) {
  Value *V = unwrap(Handle);
  if (!isa<MetadataAsValue, Constant>(V) || isa<GlobalValue, ConstantData>(V))
    return nullptr;
  Borrow &Current = *borrowIn(V->getContext());
  Watch *&Known = Current.WatchOf[V];
  if (!Known || Known->Freed)
    Known = &Current.Watches.emplace_back(V);
  return &Known->Freed;
}

void warpfoldErase(LLVMValueRef V) {
  if (auto *I = dyn_cast<Instruction>(unwrap(V)))
    warpfold::erase(I);
  else
    warpfold::erase(unwrap<GlobalObject>(V));
}

bool warpfoldIsErased(LLVMValueRef V) { return isErased(unwrap(V)); }

void warpfoldMarkUsed(LLVMValueRef Global) {
  borrowIn(unwrap(Global)->getContext())->MarkedUsed.emplace_back(unwrap(Global));
}
}
