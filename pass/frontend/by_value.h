// Names the classes whose objects must be passed by address, which the IR does not tell from plain ones.
//
// They are the parameters of an empty function, which `warpfold-abi` reads and removes:
//
//   void __warpfold_by_value_classes_HASH(Owner, Anchored) {}
//
// The name has `alone` for the hash in CUDA without -fgpu-rdc, where no other file's code can be called.
#pragma once

#include "declarations.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/xxhash.h"

namespace warpfold {

class ByValueClasses : public ASTConsumer {
public:
  explicit ByValueClasses(CompilerInstance &Compiler) : Compiler(Compiler) {}

  void HandleTranslationUnit(ASTContext &Context) override {
    if (Compiler.getDiagnostics().hasUncompilableErrorOccurred())
      return;
    // Every call and every definition has a prototype.
    llvm::SetVector<QualType> Classes;
    for (const Type *Each : Context.getTypes())
      if (const auto *Prototype = dyn_cast<FunctionProtoType>(Each))
        for (QualType Parameter : Prototype->param_types())
          if (needsAddress(Parameter))
            Classes.insert(Parameter.getCanonicalType().getUnqualifiedType());
    if (Classes.empty())
      return;
    const std::string Name = nameFor(Context.getLangOpts(), Classes.getArrayRef());
    Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(defineMarker(Context, Name, Classes.getArrayRef(), {})));
  }

private:
  CompilerInstance &Compiler;

  static bool needsAddress(QualType Parameter) {
    const CXXRecordDecl *Class = Parameter->isDependentType() ? nullptr : Parameter->getAsCXXRecordDecl();
    return Class && Class->isCompleteDefinition() && !Class->isInvalidDecl() && !Class->isAbstract() &&
           !Class->canPassInRegisters() && !Class->isParamDestroyedInCallee();
  }

  // If no pass removes the functions, those of one name must have one prototype.
  static std::string nameFor(const LangOptions &Language, ArrayRef<QualType> Classes) {
    std::string All;
    for (QualType Each : Classes)
      All += Each.getAsString() + ",";
    const bool IsAlone = Language.CUDA && !Language.GPURelocatableDeviceCode;
    return "__warpfold_by_value_classes_" + (IsAlone ? "alone" : llvm::utohexstr(llvm::xxHash64(All)));
  }
};

} // namespace warpfold
