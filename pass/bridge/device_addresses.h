// Removes the translation of an address that LLVM has found to be the device's own.
//
// It runs between LLVM's simplifications, so that a call on a device-built object becomes direct as early as without
// it.

#pragma once

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/IR/ValueHandle.h"

namespace warpfold {

using namespace llvm;

struct DeviceAddressesPass : PassInfoMixin<DeviceAddressesPass> {
  // Mirrors `TRANSLATE` in src/analysis/instructions.rs.
  static constexpr const char *Translate = "__warpfold_on_device";

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    const Function *Marker = F.getParent()->getFunction(Translate);
    if (!Marker)
      return PreservedAnalyses::all();
    SmallVector<WeakVH> Needless;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && Call->getCalledFunction() == Marker && isDevices(Call->getArgOperand(0)))
        Needless.push_back(Call);
    for (Value *Left : Needless)
      if (auto *Call = cast_or_null<CallInst>(Left))
        replaceAndRecursivelySimplify(Call, Call->getArgOperand(0));
    return Needless.empty() ? PreservedAnalyses::all() : PreservedAnalyses::allInSet<CFGAnalyses>();
  }

  static StringRef name() { return "WarpfoldDeviceAddressesPass"; }

private:
  static bool isDevices(const Value *Address) {
    const auto isFixed = [](const Value *Source) {
      const auto *Load = dyn_cast<LoadInst>(Source);
      const auto *Table = Load ? dyn_cast<GlobalVariable>(getUnderlyingObject(Load->getPointerOperand())) : nullptr;
      return isa<Constant>(Source) || (Table && Table->isConstant() && Table->hasDefinitiveInitializer());
    };
    SmallVector<const Value *> Sources;
    getUnderlyingObjects(Address, Sources);
    return all_of(Sources, isFixed);
  }
};

} // namespace warpfold
