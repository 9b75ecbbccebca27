// Keeps clang's front end from crashing on a scan that is compiled with full debug info.
//
// When the buffer of `parallel for reduction(inscan, ...)` is allocated by the OpenMP runtime, clang describes it to
// the debugger with a null address. That happens before any pass runs. The buffer is clang's own and warpfold-scan
// removes it, so this marks it `nodebug`. It takes effect only if the library is loaded early, with -fplugin.
//
// The library also loads into opt, which has none of clang's symbols, so build.rs makes the references to them weak.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/Attr.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

#include <dlfcn.h>
#include <vector>

using namespace clang;

namespace {

void hideBuffers(const OMPExecutableDirective &Directive) {
  for (const auto *Clause : Directive.getClausesOfKind<OMPReductionClause>()) {
    if (Clause->getModifier() != OMPC_REDUCTION_inscan)
      continue;
    // The entries are null in a template that has not been instantiated.
    for (const Expr *Buffer : Clause->copy_array_temps())
      if (const auto *Reference = dyn_cast_or_null<DeclRefExpr>(Buffer)) {
        auto *Variable = const_cast<ValueDecl *>(Reference->getDecl());
        Variable->addAttr(NoDebugAttr::CreateImplicit(Variable->getASTContext()));
      }
  }
}

void visit(const Decl &Declaration) {
  if (isa<NamespaceDecl, LinkageSpecDecl>(Declaration))
    for (const Decl *Member : cast<DeclContext>(Declaration).decls())
      visit(*Member);
  std::vector<const Stmt *> Pending;
  if (const auto *Function = dyn_cast<FunctionDecl>(&Declaration); Function && Function->doesThisDeclarationHaveABody())
    Pending.push_back(Function->getBody());
  // The initialiser may be a lambda.
  if (const auto *Variable = dyn_cast<VarDecl>(&Declaration))
    Pending.push_back(Variable->getInit());
  while (!Pending.empty()) {
    const Stmt *Statement = Pending.back();
    Pending.pop_back();
    if (!Statement)
      continue;
    if (const auto *Directive = dyn_cast<OMPExecutableDirective>(Statement))
      hideBuffers(*Directive);
    if (const auto *Region = dyn_cast<CapturedStmt>(Statement))
      Pending.push_back(Region->getCapturedStmt());
    for (const Stmt *Child : Statement->children())
      Pending.push_back(Child);
  }
}

struct Consumer : ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (const Decl *Declaration : Group)
      visit(*Declaration);
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *Function) override { visit(*Function); }
};

struct Action : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    if (Compiler.getLangOpts().OpenMP && Compiler.getTarget().getTriple().isNVPTX() &&
        Compiler.getCodeGenOpts().hasReducedDebugInfo())
      return std::make_unique<Consumer>();
    return std::make_unique<ASTConsumer>();
  }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

__attribute__((constructor)) void registerWithClang() {
  if (dlsym(RTLD_DEFAULT, "_ZN5clang15PluginASTAction6anchorEv"))
    static FrontendPluginRegistry::Add<Action> Entry("warpfold", "Leave the buffers of OpenMP scans out of debug info");
}

} // namespace
