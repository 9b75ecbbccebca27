// Calls and inlining.

#include "borrow.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

extern "C" {

bool warpfoldIsConvergent(LLVMValueRef Call) { return unwrap<CallBase>(Call)->isConvergent(); }

void warpfoldDropTail(LLVMValueRef Handle, bool ForGood) {
  if (auto *Call = dyn_cast<CallInst>(unwrap(Handle)); Call && !Call->isMustTailCall() && !Call->isNoTailCall())
    Call->setTailCallKind(ForGood ? CallInst::TCK_NoTail : CallInst::TCK_None);
}

bool warpfoldIsMustTail(LLVMValueRef Call) { return unwrap<CallBase>(Call)->isMustTailCall(); }

const char *warpfoldAssemblyCode(LLVMValueRef Assembly, size_t *Length) {
  const StringRef Text = unwrap<InlineAsm>(Assembly)->getAsmString();
  *Length = Text.size();
  return Text.data();
}

const char *warpfoldAssemblyConstraints(LLVMValueRef Assembly, size_t *Length) {
  const StringRef Text = unwrap<InlineAsm>(Assembly)->getConstraintString();
  *Length = Text.size();
  return Text.data();
}

// Makes a call direct, without the metadata that only an indirect call may have.
void warpfoldSetCallee(LLVMValueRef Call, LLVMValueRef Callee) {
  CallBase &CB = *unwrap<CallBase>(Call);
  CB.setCalledOperand(unwrap(Callee));
  CB.setMetadata(LLVMContext::MD_prof, nullptr);
  CB.setMetadata(LLVMContext::MD_callees, nullptr);
}

// For an invoke or a musttail call, LLVM's inliner may free the caller's phis or blocks.
bool warpfoldCanInline(LLVMValueRef Call) {
  const auto *CI = dyn_cast<CallInst>(unwrap(Call));
  Function *Callee = CI ? CI->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() && !CI->isMustTailCall() && !CI->hasOperandBundles() && !Callee->hasGC() &&
         !Callee->hasPersonalityFn() && isInlineViable(*Callee).isSuccess();
}

bool warpfoldInline(LLVMValueRef Call) {
  InlineFunctionInfo Info;
  return InlineFunction(*warpfold::replaceByTwin(unwrap<CallInst>(Call)), Info, /*MergeAttributes=*/true).isSuccess();
}
}
