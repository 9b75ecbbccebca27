// Names the classes whose objects must be passed by address, which the IR does not tell from plain ones.
//
// They are the parameters of an empty function, which `warpfold-abi` reads and removes:
//
//   void __warpfold_by_value_classes_HASH(Owner, Anchored) {}
//
// The name has `alone` for the hash in CUDA without -fgpu-rdc, where no other file's code can be called.
#pragma once

#include "clang.h"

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
    if (!Classes.empty())
      Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(marker(Context, Classes.getArrayRef())));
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

  static FunctionDecl *marker(ASTContext &Context, ArrayRef<QualType> Classes) {
    const SourceManager &Sources = Context.getSourceManager();
    const SourceLocation At = Sources.getLocForStartOfFile(Sources.getMainFileID());
    const std::string Name = nameFor(Context.getLangOpts(), Classes);
    // Linkage follows the type as written. A local class there would make the function internal, and so unused.
    TypeSourceInfo *Written = Context.getTrivialTypeSourceInfo(Context.getFunctionType(Context.VoidTy, {}, {}));
    auto *Function = FunctionDecl::Create(Context, Context.getTranslationUnitDecl(), At, At, &Context.Idents.get(Name),
                                          Context.getFunctionType(Context.VoidTy, Classes, {}), Written, SC_None);
    SmallVector<ParmVarDecl *> Parameters;
    for (QualType Each : Classes)
      Parameters.push_back(ParmVarDecl::Create(Context, Function, At, At, nullptr, Each, nullptr, SC_None, nullptr));
    Function->setParams(Parameters);
    Function->setBody(new (Context) CompoundStmt(At));
    Function->setImplicit();
    Function->addAttr(symbolName(Context, Name));
    Function->addAttr(WeakAttr::CreateImplicit(Context));
    Function->addAttr(NoDebugAttr::CreateImplicit(Context));
    if (Context.getLangOpts().CUDA)
      Function->addAttr(CUDADeviceAttr::CreateImplicit(Context));
    else
      Function->addAttr(OMPDeclareTargetDeclAttr::CreateImplicit(
          Context, OMPDeclareTargetDeclAttr::MT_To, OMPDeclareTargetDeclAttr::DT_Any, nullptr, false, /*Level=*/-1));
    return Function;
  }
};

} // namespace warpfold
