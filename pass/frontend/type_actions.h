// The actions that supply type information, for OpenMP and for CUDA.
#pragma once

#include "switches.h"
#include "type_descriptions.h"
#include "type_info_methods.h"
#include "type_operators.h"

namespace warpfold {

class BeforeCodeGeneration : public ASTConsumer {
public:
  BeforeCodeGeneration(CompilerInstance &Compiler, std::shared_ptr<StandIns> Changes)
      : Compiler(Compiler), Changes(std::move(Changes)) {}

  void Initialize(ASTContext &Context) override { Operators.emplace(Symbols.emplace(Context), *Changes); }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    llvm::for_each(Group, [&](Decl *Declaration) { visit(Declaration); });
    Changes->beginTurn();
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override { visit(Variable), Changes->beginTurn(); }
  void HandleInlineFunctionDefinition(FunctionDecl *Function) override { visit(Function); }

  void HandleTranslationUnit(ASTContext &Context) override {
    if (hasFailed())
      return;
    Operators->traverseAll();
    Operators->addStandIns();
    TypeDescriptions Descriptions(*Symbols);
    if (Context.getLangOpts().RTTI)
      Descriptions.describeClasses();
    if (!Descriptions.isEmpty() || !Changes->isEmpty())
      Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Descriptions.function()));
    Changes->beginTurn();
  }

private:
  CompilerInstance &Compiler;
  const std::shared_ptr<StandIns> Changes;
  std::optional<TypeSymbols> Symbols;
  std::optional<TypeOperators> Operators;

  bool hasFailed() const { return Compiler.getDiagnostics().hasErrorOccurred(); }

  void visit(Decl *Declaration) {
    if (!hasFailed())
      Operators->TraverseDecl(Declaration), Operators->addStandIns();
  }
};

class AfterCodeGeneration : public ASTConsumer {
public:
  explicit AfterCodeGeneration(std::shared_ptr<StandIns> Changes) : Changes(std::move(Changes)) {}

  bool HandleTopLevelDecl(DeclGroupRef) override { return Changes->endTurn(), true; }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *) override { Changes->endTurn(); }

private:
  const std::shared_ptr<StandIns> Changes;
};

inline bool suppliesTypes(const CompilerInstance &Compiler) {
  return Compiler.getLangOpts().CPlusPlus && isOn("warpfold-abi") && isOn("warpfold-repair-typeid");
}

// Clang makes each action by itself, in the order of registration.
inline thread_local std::shared_ptr<StandIns> SharedStandIns;

template <PluginASTAction::ActionType When> struct TypeAction : PluginASTAction {
  ActionType getActionType() override { return When; }

  // A precompiled header must get the program's own tree.
  bool ParseArgs(const CompilerInstance &Compiler, const std::vector<std::string> &) override {
    using namespace frontend;
    const LangOptions &Language = Compiler.getLangOpts();
    return suppliesTypes(Compiler) && (Language.CUDAIsDevice || isDeviceCompile(Language)) &&
           Compiler.getTarget().getTriple().isNVPTX() &&
           llvm::is_contained({EmitAssembly, EmitBC, EmitLLVM, EmitObj}, Compiler.getFrontendOpts().ProgramAction);
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    if (When == AddBeforeMainAction)
      return std::make_unique<BeforeCodeGeneration>(Compiler, SharedStandIns = std::make_shared<StandIns>());
    return std::make_unique<AfterCodeGeneration>(std::move(SharedStandIns));
  }
};

// The host compile checks device code too.
struct TypeInfoMethodsAction : PluginASTAction {
  struct Admitter : ASTConsumer {
    bool HandleTopLevelDecl(DeclGroupRef Group) override { return llvm::for_each(Group, admitTypeInfoMethods), true; }
  };

  ActionType getActionType() override { return AddBeforeMainAction; }
  bool ParseArgs(const CompilerInstance &Compiler, const std::vector<std::string> &) override {
    return suppliesTypes(Compiler) && Compiler.getLangOpts().CUDA && !Compiler.getLangOpts().HIP;
  }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override {
    return std::make_unique<Admitter>();
  }
};

// After any action that changes the tree or has vtables emitted, so that these see the result.
inline void registerTypeActions() {
  static FrontendPluginRegistry::Add<TypeInfoMethodsAction> Methods("warpfold-type-info",
                                                                    "Admit std::type_info to CUDA");
  static FrontendPluginRegistry::Add<TypeAction<PluginASTAction::AddBeforeMainAction>> Before(
      "warpfold-types", "Name the types of dynamic_cast and typeid");
  static FrontendPluginRegistry::Add<TypeAction<PluginASTAction::AddAfterMainAction>> After(
      "warpfold-types-undo", "Restore dynamic_cast and typeid");
}

} // namespace warpfold
