// Runs OpenMPOpt between the two steps of `around_openmp_opt` in src/plugin/pipeline.rs.
//
// A pipeline has no extension point just before either of its runs, but has one just after. So its own run is skipped,
// and made up for there.

#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/OpenMPOpt.h"

#include <memory>
#include <utility>

// Defined in src/plugin/entry.rs.
extern "C" bool warpfoldAroundOpenMPOpt(LLVMModuleRef M, LLVMValueRef F, bool IsBefore);

namespace warpfold {

using namespace llvm;

// Whether a run has been skipped and is still to be made up for.
using Owed = std::shared_ptr<bool>;

struct StepPass : PassInfoMixin<StepPass> {
  StepPass(Owed IsOwed, bool IsBefore) : IsOwed(std::move(IsOwed)), IsBefore(IsBefore) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    const bool Changed = (*IsOwed || !IsBefore) && warpfoldAroundOpenMPOpt(wrap(F.getParent()), wrap(&F), IsBefore);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  static StringRef name() { return "WarpfoldAroundOpenMPOptPass"; }
  static bool isRequired() { return true; }

  Owed IsOwed;
  bool IsBefore;
};

template <class Stock> struct PostponedPass : PassInfoMixin<PostponedPass<Stock>> {
  PostponedPass(Owed IsOwed, Stock Pass) : IsOwed(std::move(IsOwed)), Pass(std::move(Pass)) {}

  template <class... Arguments> PreservedAnalyses run(Arguments &...All) {
    return std::exchange(*IsOwed, false) ? Pass.run(All...) : PreservedAnalyses::all();
  }

  Owed IsOwed;
  Stock Pass;
};

// Call it from the extension point that follows `Stock`. `Adapt` makes a pass of `Manager` from a function pass.
template <class Manager, class Stock, class Adaptor>
void postpone(PassBuilder &PB, Manager &PM, Owed &IsOwed, Stock Pass, Adaptor Adapt) {
  PassInstrumentationCallbacks *Callbacks = PB.getPassInstrumentationCallbacks();
  if (!Callbacks)
    return;
  // A pipeline without this extension point keeps its own run.
  if (!IsOwed) {
    IsOwed = std::make_shared<bool>(false);
    Callbacks->registerShouldRunOptionalPassCallback([IsOwed](StringRef Name, const Any &) {
      *IsOwed |= Name == Stock::name();
      return Name != Stock::name();
    });
  }
  PM.addPass(Adapt(StepPass(IsOwed, true)));
  PM.addPass(PostponedPass<Stock>(IsOwed, std::move(Pass)));
  PM.addPass(Adapt(StepPass(IsOwed, false)));
}

inline void registerOpenMPOpt(PassBuilder &PB) {
  PB.registerPipelineEarlySimplificationEPCallback(
      [&PB, IsOwed = Owed()](ModulePassManager &MPM, OptimizationLevel, auto... Phase) mutable {
        postpone(PB, MPM, IsOwed, OpenMPOptPass(Phase...),
                 [](StepPass Pass) { return createModuleToFunctionPassAdaptor(std::move(Pass)); });
      });
  PB.registerCGSCCOptimizerLateEPCallback([&PB, IsOwed = Owed()](CGSCCPassManager &CGPM, OptimizationLevel) mutable {
    postpone(PB, CGPM, IsOwed, OpenMPOptCGSCCPass(),
             [](StepPass Pass) { return createCGSCCToFunctionPassAdaptor(std::move(Pass)); });
  });
}

} // namespace warpfold
