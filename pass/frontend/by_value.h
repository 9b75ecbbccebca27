// Names the classes whose objects must be passed by address, which the IR does not tell from plain ones.
//
// They are the parameters of an empty function, which `warpfold-abi` reads and removes:
//
//   void __warpfold_by_value_classes_HASH(Owner, Anchored) {}
//
// The name has `alone` for the hash in CUDA without -fgpu-rdc, where no other file's code can be called.
// `__warpfold_by_value_relocatable_HASH` lists those of them for which a copy of the bytes does no harm.
#pragma once

#include "declarations.h"
#include "relocatable.h"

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
    list(Context, "classes", Classes.getArrayRef());
    Classes.remove_if([](QualType Each) { return !Relocatable::holdsFor(Each->getAsCXXRecordDecl()); });
    list(Context, "relocatable", Classes.getArrayRef());
  }

private:
  CompilerInstance &Compiler;

  void list(ASTContext &Context, StringRef Kind, ArrayRef<QualType> Classes) {
    if (Classes.empty())
      return;
    const std::string Name = "__warpfold_by_value_" + Kind.str() + "_" + suffixFor(Context.getLangOpts(), Classes);
    Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(defineMarker(Context, Name, Classes, {})));
  }

  static bool needsAddress(QualType Parameter) {
    const CXXRecordDecl *Class = Parameter->isDependentType() ? nullptr : Parameter->getAsCXXRecordDecl();
    return Class && Class->isCompleteDefinition() && !Class->isInvalidDecl() && !Class->isAbstract() &&
           !Class->canPassInRegisters() && !Class->isParamDestroyedInCallee();
  }

  // If no pass removes the functions, those of one name must have one prototype.
  static std::string suffixFor(const LangOptions &Language, ArrayRef<QualType> Classes) {
    std::string All;
    for (QualType Each : Classes)
      All += Each.getAsString() + ",";
    const bool IsAlone = Language.CUDA && !Language.GPURelocatableDeviceCode;
    return IsAlone ? "alone" : llvm::utohexstr(llvm::xxHash64(All));
  }
};

} // namespace warpfold
