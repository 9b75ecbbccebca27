// Finishes the work of a pass that runs after LLVM's inliner.

#pragma once

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace warpfold {

using namespace llvm;

// Offers each marked call to LLVM's inlining cost model, then simplifies the functions that held one or are marked
// themselves. The rest of the module is not touched.
struct ReoptimizePass : PassInfoMixin<ReoptimizePass> {
  // Mirrors `REOPTIMIZE` in llvm/src/call.rs.
  static constexpr const char *Mark = "warpfold-reoptimize";

  ReoptimizePass(PassBuilder &PB, OptimizationLevel Level)
      : Params(getInlineParams(Level.getSpeedupLevel(), Level.getSizeLevel())),
        Simplify(PB.buildFunctionSimplificationPipeline(Level, ThinOrFullLTOPhase::None)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    SmallVector<Function *> Changed;
    for (Function &F : M) {
      if (inlineMarkedCalls(F, FAM) || F.hasFnAttribute(Mark))
        Changed.push_back(&F);
      F.removeFnAttr(Mark);
    }
    for (Function *F : Changed)
      FAM.invalidate(*F, Simplify.run(*F, FAM));
    return Changed.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
  }

  static StringRef name() { return "WarpfoldReoptimizePass"; }

private:
  bool inlineMarkedCalls(Function &F, FunctionAnalysisManager &FAM) {
    SmallVector<CallBase *> Calls;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getAttributes().hasFnAttr(Mark)) {
        Call->setAttributes(Call->getAttributes().removeFnAttribute(F.getContext(), Mark));
        Calls.push_back(Call);
      }
    auto Assumptions = [&](Function &Of) -> AssumptionCache & { return FAM.getResult<AssumptionAnalysis>(Of); };
    auto Library = [&](Function &Of) -> const TargetLibraryInfo & { return FAM.getResult<TargetLibraryAnalysis>(Of); };
    for (CallBase *Call : Calls) {
      Function *Callee = Call->getCalledFunction();
      if (!Callee || Callee->isDeclaration() || Callee == &F ||
          !getInlineCost(*Call, Params, FAM.getResult<TargetIRAnalysis>(*Callee), Assumptions, Library))
        continue;
      InlineFunctionInfo Info;
      if (InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess()) {
        // Marks that came with the body are dropped, so that recursion ends.
        for (CallBase *Inner : Info.InlinedCallSites)
          Inner->setAttributes(Inner->getAttributes().removeFnAttribute(F.getContext(), Mark));
        FAM.invalidate(F, PreservedAnalyses::none());
      }
    }
    return !Calls.empty();
  }

  InlineParams Params;
  FunctionPassManager Simplify;
};

} // namespace warpfold
