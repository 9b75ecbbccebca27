// Registration, options and diagnostics: the parts of a plugin that LLVM's C API does not reach.

#include "reoptimize.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DiagnosticInfo.h"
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
#include <dlfcn.h>

using namespace llvm;

// Defined in src/ir/entry.rs.
extern "C" {
bool warpfoldIsPass(const char *Name, size_t Length);
bool warpfoldRunPass(const char *Name, size_t Length, LLVMModuleRef M);
bool warpfoldDescribeSwitch(size_t Index, const char **Name, const char **Help);
}

namespace {

struct WarpfoldPass : PassInfoMixin<WarpfoldPass> {
  explicit WarpfoldPass(StringRef Name) : Name(Name) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return warpfoldRunPass(Name.data(), Name.size(), wrap(&M)) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) { OS << Name; }
  static StringRef name() { return "WarpfoldPass"; }
  // The passes correct wrong code, so they also run at -O0.
  static bool isRequired() { return true; }

  std::string Name;
};

// The major release of the LLVM that loaded this library, or 0 if it is too old to say. Calls by name would reach the
// libLLVM that the plugin itself is linked against.
unsigned hostRelease() {
  void *GetVersion = dlsym(RTLD_DEFAULT, "LLVMGetVersion");
  Dl_info Newer, Older;
  if (!dladdr(GetVersion, &Newer) || !dladdr(dlsym(RTLD_DEFAULT, "LLVMContextCreate"), &Older) ||
      Newer.dli_fbase != Older.dli_fbase)
    return 0;
  unsigned Major, Minor, Patch;
  reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(GetVersion)(&Major, &Minor, &Patch);
  return Major;
}

// LLVM's loader does not compare releases, and their classes differ. This runs before anything touches one.
__attribute__((constructor(101))) void requireOwnRelease() {
  const unsigned Host = hostRelease();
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
  cl::opt<unsigned> SharedMemory{"warpfold-shared-memory", cl::init(4096), cl::value_desc("bytes"), cl::cat(Category),
                                 cl::desc("The most shared memory that slots and shared arrays may add to a kernel")};
  // The environment reaches every compile of a test run, however it was started.
  cl::opt<bool> VerifyEach{"warpfold-verify-each", cl::init(std::getenv("WARPFOLD_VERIFY_EACH") != nullptr),
                           cl::desc("Run LLVM's verifier after each of the plugin's passes"), cl::cat(Category)};
} TheSwitches;

// Mirrors `Severity` in src/remarks.rs.
enum class Severity { Applied, Missed, Analysis, Warning, Error };

} // namespace

extern "C" {

uint32_t warpfoldPluginApiVersion() { return LLVM_PLUGIN_API_VERSION; }

void warpfoldRegisterLateStage(PassBuilder &PB) {
  PB.registerOptimizerEarlyEPCallback([&PB](ModulePassManager &MPM, OptimizationLevel Level, auto...) {
    MPM.addPass(WarpfoldPass("warpfold<late>"));
    if (Level != OptimizationLevel::O0)
      MPM.addPass(warpfold::ReoptimizePass(PB, Level));
  });
}

void warpfoldRegister(PassBuilder &PB) {
  PB.registerPipelineParsingCallback([](StringRef Name, ModulePassManager &MPM, auto) {
    if (!warpfoldIsPass(Name.data(), Name.size()))
      return false;
    MPM.addPass(WarpfoldPass(Name));
    return true;
  });
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &MPM, auto) { MPM.addPass(WarpfoldPass("warpfold<early>")); });
  warpfoldRegisterLateStage(PB);
}

bool warpfoldSwitchIsOn(size_t Index) { return TheSwitches.All[Index]; }

bool warpfoldVerifiesEach() { return TheSwitches.VerifyEach; }

uint32_t warpfoldSharedMemoryAllowance() { return TheSwitches.SharedMemory; }

// `Pass` and `Id` are static strings, since a remark keeps them by pointer.
void warpfoldDiagnose(Severity Kind, const char *Pass, const char *Id, LLVMValueRef Where, const char *Text,
                      size_t Length) {
  const StringRef Message(Text, Length);
  const auto *I = dyn_cast<Instruction>(unwrap(Where));
  const Function &F = I ? *I->getFunction() : *unwrap<Function>(Where);
  const DiagnosticLocation Loc = I && I->getDebugLoc() ? DiagnosticLocation(I->getDebugLoc()) : F.getSubprogram();
  const BasicBlock *Block = I ? I->getParent() : &F.getEntryBlock();
  LLVMContext &Context = F.getContext();
  switch (Kind) {
  case Severity::Applied:
    return Context.diagnose(OptimizationRemark(Pass, Id, Loc, Block) << Message);
  case Severity::Missed:
    return Context.diagnose(OptimizationRemarkMissed(Pass, Id, Loc, Block) << Message);
  case Severity::Analysis:
    return Context.diagnose(OptimizationRemarkAnalysis(Pass, Id, Loc, Block) << Message);
  case Severity::Warning:
  case Severity::Error:
    return Context.diagnose(
        DiagnosticInfoUnsupported(F, Message, Loc, Kind == Severity::Error ? DS_Error : DS_Warning));
  }
}

void warpfoldFail(LLVMModuleRef M, const char *Text, size_t Length) {
  unwrap(M)->getContext().emitError(StringRef(Text, Length));
}
}
