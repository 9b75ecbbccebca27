// Refuses a target region whose device version takes other variables than its host version passes.
//
// Clang passes them by position, and `#if` or a `metadirective` can make the two compiles see different ones. The host
// compile names each region's variables in a symbol, and clang hands its IR to the device compile. Its section keeps
// it out of the object file.
//
//   __warpfold_captures_REGION_FIRST_SECOND_end        with hashes in upper case
#pragma once

#include "items.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

namespace warpfold {

class CaptureOrder {
public:
  void add(const Place &Here, const OMPExecutableDirective &Target) {
    if (!Here.Function)
      return;
    const PresumedLoc At = Here.context().getSourceManager().getPresumedLoc(Target.getEndLoc());
    std::string Name;
    llvm::raw_string_ostream Text(Name);
    Here.Function->getNameForDiagnostic(Text, Here.context().getPrintingPolicy(), /*Qualified=*/true);
    Text << Here.Function->getType().getAsString() << At.getFilename() << At.getLine() << ':' << At.getColumn();
    Regions.push_back({&Target, Here.Function, Start + llvm::utohexstr(llvm::xxHash64(Name)) + "_"});
  }

  void announce(CompilerInstance &Compiler) const {
    ASTContext &Context = Compiler.getASTContext();
    llvm::StringSet<> Made;
    for (const Region &Each : Regions) {
      const std::string Name = Each.Key + variables(*Each.Target) + End;
      if (!Made.insert(Name).second)
        continue;
      const SourceLocation At = Each.Target->getBeginLoc();
      auto *Symbol = VarDecl::Create(Context, Context.getTranslationUnitDecl(), At, At, &Context.Idents.get(Name),
                                     Context.CharTy, Context.getTrivialTypeSourceInfo(Context.CharTy), SC_None);
      Symbol->setInit(new (Context) ImplicitValueInitExpr(Context.CharTy));
      for (Attr *Mark : std::initializer_list<Attr *>{
               symbolName(Context, Name), SectionAttr::CreateImplicit(Context, "llvm.metadata"),
               WeakAttr::CreateImplicit(Context), NoDebugAttr::CreateImplicit(Context)})
        Symbol->addAttr(Mark);
      Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Symbol));
    }
  }

  void check(CompilerInstance &Compiler) const {
    if (Regions.empty())
      return;
    // A macro can put several regions in one place.
    llvm::StringMap<SmallVector<std::string>> OnHost;
    if (const auto Object = llvm::MemoryBuffer::getFile(Compiler.getLangOpts().OMPHostIRFile))
      for (StringRef Rest = (*Object)->getBuffer(); !(Rest = Rest.split(Start).second).empty();) {
        const auto [Key, Variables] = Rest.split('_');
        OnHost[Start + Key.str() + "_"].push_back(Variables.split(End).first.str());
      }
    for (const Region &Each : Regions) {
      const std::string Taken = variables(*Each.Target);
      // The kernel ignores any after its own.
      const auto fits = [&](const std::string &Passed) { return Passed.compare(0, Taken.size(), Taken) == 0; };
      const auto Found = OnHost.find(Each.Key);
      if (Found != OnHost.end() && llvm::none_of(Found->second, fits) &&
          (Each.Function->isUsed() || !Each.Function->isInlined()))
        Place{Compiler.getSema()}.refuse(
            Each.Target->getBeginLoc(),
            "the host and device versions of this region use different variables, which clang "
            "would mix up; name them all at its start, outside any '#if' or metadirective [WF160]");
    }
  }

private:
  static constexpr const char *Start = "__warpfold_captures_", *End = "end";

  struct Region {
    const OMPExecutableDirective *Target;
    const FunctionDecl *Function;
    std::string Key;
  };
  SmallVector<Region> Regions;

  static std::string variables(const OMPExecutableDirective &Target) {
    std::string List;
    for (const CapturedStmt::Capture &Each : Target.getCapturedStmt(OMPD_target)->captures()) {
      const bool IsNamed = Each.capturesVariable() || Each.capturesVariableByCopy();
      List += llvm::utohexstr(uint16_t(llvm::xxHash64(IsNamed ? Each.getCapturedVar()->getName() : ""))) + "_";
    }
    return List;
  }
};

} // namespace warpfold
