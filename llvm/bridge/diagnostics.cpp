// Remarks, warnings and errors, which LLVM's C API cannot raise.

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

// Mirrors `Diagnostic` in src/diagnostics.rs.
enum class Severity { Applied, Missed, Analysis, Warning, Error };

extern "C" {

bool warpfoldShowsRemarksOf(LLVMModuleRef M, const char *Pass) {
  return unwrap(M)->getContext().getDiagHandlerPtr()->isAnyRemarkEnabled(Pass);
}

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
