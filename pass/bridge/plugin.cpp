// Registration and options: the parts of a plugin that LLVM's C API does not reach.

#include "../contract/contract.h"
#include "device_addresses.h"
#include "openmp_opt.h"
#include "reoptimize.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <utility>

using namespace llvm;

// Defined in src/plugin/entry.rs. A pass is known by its place in the list of src/plugin/pipeline.rs.
extern "C" {
using AddPass = void (*)(ModulePassManager *, size_t Pass, uint8_t Constructs);
bool warpfoldSelectPasses(const char *Name, size_t Length, AddPass Add, ModulePassManager *MPM);
const char *warpfoldPassName(size_t Pass);
bool warpfoldRunPass(size_t Pass, uint8_t Constructs, LLVMModuleRef M);
bool warpfoldDescribeSwitch(size_t Index, const char **Name, const char **Help);
}

// Defined in llvm/bridge/plugin.cpp.
extern "C" uint32_t warpfoldHostRelease();

namespace {

// -print-after and -time-passes know a pass by a static name, so each needs a type of its own.
template <size_t Pass> struct WarpfoldPass : PassInfoMixin<WarpfoldPass<Pass>> {
  explicit WarpfoldPass(uint8_t Constructs) : Constructs(Constructs) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return warpfoldRunPass(Pass, Constructs, wrap(&M)) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    StringRef Step = name();
    if (Step.consume_front("warpfold-"))
      OS << "warpfold<" << Step << ">";
    else
      OS << Step;
  }
  static StringRef name() { return warpfoldPassName(Pass); }
  // The passes correct wrong code, so they also run at -O0.
  static bool isRequired() { return true; }

  uint8_t Constructs;
};

template <size_t... All>
void addOneOf(ModulePassManager &MPM, size_t Pass, uint8_t Constructs, std::index_sequence<All...>) {
  ((Pass == All ? MPM.addPass(WarpfoldPass<All>(Constructs)) : void()), ...);
}

// Adds the passes that a name in a pipeline stands for, and says whether it stands for any.
bool addPasses(StringRef Name, ModulePassManager &MPM) {
  const AddPass Add = [](ModulePassManager *MPM, size_t Pass, uint8_t Constructs) {
    addOneOf(*MPM, Pass, Constructs, std::make_index_sequence<contract::MAX_PASSES>());
  };
  return !Name.empty() && warpfoldSelectPasses(Name.data(), Name.size(), Add, &MPM);
}

// LLVM's loader does not compare releases, and their classes differ. This runs before anything touches one.
__attribute__((constructor(101))) void requireOwnRelease() {
  const unsigned Host = warpfoldHostRelease();
  if (Host == LLVM_VERSION_MAJOR)
    return;
  std::fprintf(stderr,
               "error: this Warpfold plugin was built for LLVM %d but is loaded into LLVM %s; "
               "'warpfold flags COMPILER' names the one that matches [WF902]\n",
               LLVM_VERSION_MAJOR, Host ? std::to_string(Host).c_str() : "15 or older");
  std::_Exit(1);
}

// Filled when the library is loaded, which is before the command line is parsed.
struct Switches {
  Switches() {
    const char *Name, *Help;
    while (warpfoldDescribeSwitch(All.size(), &Name, &Help))
      All.emplace_back(StringRef(Name), cl::desc(Help), cl::init(true), cl::cat(Category));
  }
  cl::OptionCategory Category{"Warpfold options"};
  std::deque<cl::opt<bool>> All;
  // The environment reaches every compile of a test run, however it was started.
  cl::opt<bool> VerifyEach{"warpfold-verify-each", cl::init(std::getenv("WARPFOLD_VERIFY_EACH") != nullptr),
                           cl::desc("Run LLVM's verifier after each of the plugin's passes"), cl::cat(Category)};
} TheSwitches;

} // namespace

extern "C" {

uint32_t warpfoldPluginApiVersion() { return LLVM_PLUGIN_API_VERSION; }

void warpfoldRegisterLateStage(PassBuilder &PB) {
  if (PassInstrumentationCallbacks *Names = PB.getPassInstrumentationCallbacks())
    for (size_t Pass = 0; const char *Name = warpfoldPassName(Pass); ++Pass)
      Names->addClassToPassName(Name, Name);
  warpfold::registerOpenMPOpt(PB);
  PB.registerPeepholeEPCallback([](FunctionPassManager &FPM, auto) { FPM.addPass(warpfold::DeviceAddressesPass()); });
  PB.registerOptimizerEarlyEPCallback([&PB](ModulePassManager &MPM, OptimizationLevel Level, auto...) {
    addPasses("warpfold<late>", MPM);
    if (Level != OptimizationLevel::O0)
      MPM.addPass(warpfold::ReoptimizePass(PB, Level));
  });
  PB.registerOptimizerLastEPCallback([](ModulePassManager &MPM, auto...) { addPasses("warpfold<last>", MPM); });
}

void warpfoldRegister(PassBuilder &PB) {
  PB.registerPipelineParsingCallback([](StringRef Name, ModulePassManager &MPM, auto) { return addPasses(Name, MPM); });
  PB.registerPipelineStartEPCallback([](ModulePassManager &MPM, auto) { addPasses("warpfold<early>", MPM); });
  warpfoldRegisterLateStage(PB);
}

bool warpfoldSwitchIsOn(size_t Index) { return TheSwitches.All[Index]; }

bool warpfoldVerifiesEach() { return TheSwitches.VerifyEach; }
}
