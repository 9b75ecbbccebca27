// A pass that stores a device module's final IR inside the module, as one array that nothing refers to. The array goes
// through ptxas and nvlink like any other data, so the emulator finds the IR in the image that the program loads.
// `image.rs` reads the record: 16 bytes of magic and version, a 64-bit length, then bitcode.

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace {

constexpr StringLiteral Prefix = "__warpfold_emulator_ir_";
constexpr StringLiteral Magic = "\177WARPFOLD-IR-v01";

struct Capture : PassInfoMixin<Capture> {
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!Triple(M.getTargetTriple()).isNVPTX())
      return PreservedAnalyses::all();

    // Under LTO the record made at link time supersedes those made for each file.
    for (GlobalVariable &G : make_early_inc_range(M.globals()))
      if (G.getName().starts_with(Prefix) && G.use_empty())
        G.eraseFromParent();

    std::unique_ptr<Module> Copy = CloneModule(M);
    stripNonLineTableDebugInfo(*Copy);
    std::string Bitcode;
    raw_string_ostream Stream(Bitcode);
    WriteBitcodeToFile(*Copy, Stream);

    // ptxas reads words much faster than bytes.
    std::vector<uint64_t> Words(3 + divideCeil(Bitcode.size(), 8));
    memcpy(&Words[0], Magic.data(), Magic.size());
    Words[2] = Bitcode.size();
    memcpy(&Words[3], Bitcode.data(), Bitcode.size());

    Constant *Record = ConstantDataArray::get(M.getContext(), Words);
    new GlobalVariable(M, Record->getType(), false, GlobalValue::WeakAnyLinkage, Record,
                       Prefix + utohexstr(xxh3_64bits(Bitcode)), nullptr, GlobalValue::NotThreadLocal, 1);
    return PreservedAnalyses::none();
  }
};

} // namespace

extern "C" void warpfold_emulator_register_capture(PassBuilder &Builder) {
  auto Add = [](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(Capture()); };
  Builder.registerOptimizerLastEPCallback(Add);
  Builder.registerFullLinkTimeOptimizationLastEPCallback(Add);
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name != "warpfold-capture")
          return false;
        Passes.addPass(Capture());
        return true;
      });
}
