// The front-end part: changes to the syntax tree where clang would refuse, crash or lose what the passes need.
//
// It takes effect only if the library is loaded early, with -fplugin. docs/architecture.md says what it and the passes
// agree on. The library also loads into opt, which has none of clang's symbols, so build.rs makes the references to
// them weak. The headers make one translation unit, because clang's take long to compile.

#include "by_value.h"
#include "capture_order.h"
#include "conditional.h"
#include "conditions.h"
#include "data_sharing.h"
#include "declare_target.h"
#include "host_classes.h"
#include "initializers.h"
#include "inner_loops.h"
#include "inner_members.h"
#include "lambdas.h"
#include "last_values.h"
#include "mapped_data.h"
#include "members.h"
#include "private_copies.h"
#include "scans.h"
#include "scattered_parts.h"
#include "sections.h"
#include "separate_teams_loop.h"
#include "serial_scans.h"
#include "shared_scalars.h"
#include "strided_updates.h"
#include "switches.h"
#include "task_items.h"
#include "task_members.h"
#include "teams_loop.h"
#include "type_actions.h"
#include "unimplemented.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

#include <dlfcn.h>

namespace warpfold {
namespace {

struct Settings {
  bool IsDevice;
  bool Reduces = isOn("warpfold-reduce");
  bool Zeroes = isOn("warpfold-repair") && isOn("warpfold-repair-zeroing");
  bool Scans = isOn("warpfold-scan");
  bool MatchesScans = Scans && CanIgnoreErrors;
  bool RepairsTeamsLoops = IsDevice && Reduces && DistributesTeamsLoop;
  bool MarksInnerLoops = Reduces && ImplementsLoop && isOn("warpfold-rows") && isOn("warpfold-share-loops") &&
                         (IsDevice || isOn("warpfold-launch"));
  bool HasHostRuntime = !IsDevice && RewritesMapLists && isOn("warpfold-launch");
  bool CompletesObjects = HasHostRuntime && isOn("warpfold-repair-objects");
  bool RepairsUpdates = HasHostRuntime && isOn("warpfold-repair-updates");
  bool DescribesClasses = IsDevice && isOn("warpfold-host-objects");
  bool MovesLoopReductions = Reduces && CanIgnoreErrors && ImplementsLoop;
};

struct Visited {
  llvm::DenseSet<const void *> Nodes;
  // Those of a host compile, which need more at the end of the file.
  SmallVector<OMPExecutableDirective *> Targets;
  CaptureOrder Captures;
  HostClasses Classes;
  // The device then reaches every member where it is.
  bool SharesMemory = false;
};

class Visitor : public RecursiveASTVisitor<Visitor> {
public:
  Visitor(Sema &Actions, const Settings &Use, Visited &Seen) : Here{Actions}, Use(Use), Seen(Seen) {}

  bool TraverseDecl(Decl *Declaration) {
    if (!Declaration || Declaration->isTemplated() || Declaration->isInvalidDecl())
      return true;
    auto *Function = dyn_cast<FunctionDecl>(Declaration);
    llvm::SaveAndRestore Inner(Here.Function, Function ? Function : Here.Function);
    return RecursiveASTVisitor::TraverseDecl(Declaration);
  }

  bool TraverseLambdaExpr(LambdaExpr *Lambda) {
    for (Expr *Captured : Lambda->capture_inits())
      TraverseStmt(Captured);
    return TraverseDecl(Lambda->getCallOperator());
  }

  bool dataTraverseStmtPre(Stmt *Statement) {
    if (auto *Directive = dyn_cast<OMPExecutableDirective>(Statement)) {
      enter(Directive);
      // A member function comes again with its class.
      if (Seen.Nodes.insert(Directive).second)
        repair(*Directive);
    }
    if (Use.Reduces && (Use.IsDevice || Here.InTargetRegion))
      declareMembersOfTaskLoops(Here.context(), *Statement, isLambdaCallOperator(Here.Function));
    return true;
  }

  bool dataTraverseStmtPost(Stmt *Statement) {
    if (isa<OMPExecutableDirective>(Statement))
      Here.InTargetRegion = Around.pop_back_val().WasInTargetRegion;
    return true;
  }

  bool VisitOMPDeclareMapperDecl(OMPDeclareMapperDecl *Mapper) {
    if (!Use.IsDevice && Use.Reduces && !GroupsByPointer && Seen.Nodes.insert(Mapper).second)
      refuseScatteringMapper(Here, *Mapper);
    return true;
  }

  bool VisitOMPRequiresDecl(OMPRequiresDecl *Requires) {
    for (const OMPClause *Clause : Requires->clauselists())
      Seen.SharesMemory |= isa<OMPUnifiedSharedMemoryClause>(Clause);
    return true;
  }

  bool VisitCXXConstructExpr(CXXConstructExpr *Construction) {
    if (Use.DescribesClasses && !Here.InTargetRegion && !(Here.Function && targetDeclaration(*Here.Function)))
      Seen.Classes.addBuiltOnHost(*Construction->getConstructor()->getParent());
    return true;
  }

  bool VisitFunctionDecl(FunctionDecl *Function) {
    if (Use.DescribesClasses)
      Seen.Classes.addFunction(*Function);
    return true;
  }

  bool VisitVarDecl(VarDecl *Variable) {
    if (Use.IsDevice && Use.Reduces && Variable->getType()->isVariableArrayType() && Seen.Nodes.insert(Variable).second)
      refuseVariableLengthArray(Here, *Variable);
    return true;
  }

private:
  Place Here;
  const Settings &Use;
  Visited &Seen;
  struct Enclosing {
    OMPExecutableDirective *Directive;
    bool WasInTargetRegion;
  };
  SmallVector<Enclosing> Around;

  void enter(OMPExecutableDirective *Directive) {
    Around.push_back({Directive, Here.InTargetRegion});
    Here.InTargetRegion |= isOpenMPTargetExecutionDirective(Directive->getDirectiveKind());
  }

  OpenMPDirectiveKind parentKind() const {
    return Around.size() > 1 ? Around.end()[-2].Directive->getDirectiveKind() : OMPD_unknown;
  }

  void repair(OMPExecutableDirective &Directive) {
    DiagnosticsEngine &Diagnostics = Here.Actions.getDiagnostics();
    if (Use.MovesLoopReductions) {
      TeamsLoops::check(Diagnostics, Directive, llvm::is_contained({OMPD_teams, OMPD_target_teams}, parentKind()));
      TeamsLoops::moveClauses(Here, Directive);
    }
    const Items All = itemsOf(Directive);
    if (Use.MatchesScans)
      ScanMatcher::check(Diagnostics, Directive, All);
    // The tree may be incomplete then.
    if (Diagnostics.hasUncompilableErrorOccurred())
      return;
    if (auto *Target = dyn_cast<OMPTargetDirective>(&Directive); Target && Use.RepairsTeamsLoops)
      SeparateTeamsLoop::repair(Here.context(), *Target);
    if (Use.Zeroes && (Use.IsDevice || Here.InTargetRegion))
      llvm::for_each(All, zeroBeforeConstructing);
    if (Use.Reduces && (Use.IsDevice || Here.InTargetRegion)) {
      for (const Item &Each : All)
        narrowIdentity(Here, Each), DeclaredReduction(Here, Each).constructBeforeCalling();
      tieTask(Here.context(), Directive), shareWithTasks(Here.context(), Directive);
      repairConditional(Here, Directive);
      captureBounds(Here.context(), Directive);
    }
    if (Use.Reduces)
      Here.InTargetRegion ? repairGlobals(All) : privatiseInFunction(Here, Directive);
    if (auto *Loop = dyn_cast<OMPLoopDirective>(&Directive); Loop && Use.Reduces)
      repairLastValues(*Loop);
    if (Use.Reduces)
      repairObjectItems(Here.context(), Directive);
    if (Use.Reduces && !Use.IsDevice)
      refuseAddressOfMappedMember(Here, Directive);
    if (StridedUpdates Sections(Here); Use.RepairsUpdates)
      Sections.rewrite<OMPToClause>(Directive), Sections.rewrite<OMPFromClause>(Directive);
    if (Use.Reduces && !Use.IsDevice && !GroupsByPointer)
      refusePartsEnteredTogether(Here, Directive);
    if (Use.Reduces && isOpenMPTargetExecutionDirective(Directive.getDirectiveKind()))
      repairTarget(Directive, All);
    if (Use.Reduces)
      Use.IsDevice ? repairForDevice(Directive, All) : repairForHost(All);
    if (Use.IsDevice)
      hideBuffers(Directive);
    if (Use.MarksInnerLoops && Here.InTargetRegion)
      markInnerLoop(Here, Directive, parentKind());

    // Clang's lowering of a fixed array's scan is invalid on the host too, and a device function is compiled for both.
    const auto isSerial = [&](const Item &Each) {
      if (Each.IsScanned && hasLabel(Directive.getRawStmt()))
        return true;
      const bool IsInvalid = Each.variable()->getType()->isConstantArrayType() && Each.element()->isScalarType();
      return Use.IsDevice ? needsSerialScan(Here, Each) : Each.IsScanned && (Here.InTargetRegion || IsInvalid);
    };
    if (Use.Scans && llvm::any_of(All, isSerial))
      if (Stmt *Inner = ScanSerialiser(Here, cast<OMPLoopDirective>(Directive)).run())
        Seen.Nodes.insert(Inner);
  }

  void repairLastValues(OMPLoopDirective &Loop) {
    if (isOpenMPTargetExecutionDirective(Loop.getDirectiveKind()))
      mapLastValues(Here.context(), Loop);
    if ((Use.IsDevice || Here.InTargetRegion) && Loop.hasClausesOfKind<OMPLastprivateClause>())
      refuseShorterRows(Here, Loop), finishDependentCounters(Here, Loop);
  }

  void repairTarget(OMPExecutableDirective &Target, const Items &All) {
    llvm::for_each(All, [&](const Item &Each) { refuseBitField(Here, Each); });
    if (!Use.IsDevice && !GroupsByPointer)
      mapPointersBehindReferences(Here.context(), Target);
    if (!Use.IsDevice)
      refuseArrayInTask(Here, Target);
    if (!GroupsByPointer)
      passMappedPointers(Target), passPresentScalars(Here.context(), Target);
    Seen.Captures.add(Here, Target);
    copyMembersByDefault(Here.context(), Target);
    keepAttachedPointers(Here.context(), Target);
    InnerMembers::mapFromClauses(Here.context(), Target);
    if (!Use.IsDevice)
      Seen.Targets.push_back(&Target);
    mapMembersWithObject(Here.context(), Target);
    const auto isInline = [](const Enclosing &Each) { return isa<OMPTargetDataDirective>(Each.Directive); };
    captureLambdaReferences(Here, Target, !std::all_of(Around.begin(), Around.end() - 1, isInline));
    passLinkedVariables(Here.context(), Target);
    shareScalars(Here, Target, Use.IsDevice);
    if (Use.IsDevice)
      assumeLaunched(Here.context(), Target);
    if (Target.hasClausesOfKind<OMPInReductionClause>())
      copyGroupsOnce(Here.context(), Target);
  }

  void repairGlobals(const Items &All) {
    SmallVector<OMPExecutableDirective *> FromTarget;
    for (const Enclosing &Each : Around)
      if (Each.WasInTargetRegion || isOpenMPTargetExecutionDirective(Each.Directive->getDirectiveKind()))
        FromTarget.push_back(Each.Directive);
    for (const Item &Each : All) {
      passOriginal(Here, FromTarget, Each);
      refusePrivateGlobal(Here, FromTarget, Each);
      privatiseThroughout(Here, FromTarget, Each);
    }
  }

  // These do not compile otherwise, so it makes no difference where they are.
  void repairForHost(const Items &All) {
    for (const Item &Each : All)
      combineUnderLock(Here, Each), DeclaredReduction(Here, Each).spellOutDefault();
  }

  void repairForDevice(OMPExecutableDirective &Directive, const Items &All) {
    refuseTwoPartsOfOneArray(Here, All);
    refuseMaskedTaskLoop(Here, Directive);
    if (!All.empty())
      refuseSharedLoop(Here, Directive, parentKind());
    unshareLargeReferences(Here.context(), Directive);
    keepCopiesOnStack(Directive);
    if (Here.context().getLangOpts().OpenMPCUDAMode)
      supplyLastCopies(Here, Directive);
    for (const Item &Each : All) {
      refusePointerOnTheWay(Here, Each);
      DeclaredReduction(Here, Each).spellOutDefault();
      giveOwnStorage(Directive, Each);
      markCapturedInClause(Here, Directive, Each);
      if (AssertsTrivialCopy)
        satisfyCopyAssertion(Here, Each);
    }
    makeTaskCopies(Here.context(), Directive);
    SectionRewriter(Here).rewrite(Directive, All);
  }
};

class Consumer : public ASTConsumer {
public:
  Consumer(CompilerInstance &Compiler, Settings Use) : Compiler(Compiler), Use(Use) {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    llvm::for_each(Group, [&](Decl *Declaration) { visit(Declaration); });
    return true;
  }
  // Clang generates OpenMP code only after this, since a later `declare target` may still exclude a function.
  void HandleTranslationUnit(ASTContext &Context) override {
    if (Compiler.getDiagnostics().hasUncompilableErrorOccurred())
      return;
    Use.IsDevice ? Seen.Captures.check(Compiler) : Seen.Captures.announce(Compiler);
    if (Use.DescribesClasses && Compiler.hasSema())
      Seen.Classes.announce(Compiler);
    for (OMPExecutableDirective *Target : Seen.Targets)
      if (!Seen.SharesMemory)
        InnerMembers::mapFromCallees(Context, *Target, Use.CompletesObjects);
  }
  void HandleTagDeclDefinition(TagDecl *Tag) override {
    if (auto *Class = dyn_cast<CXXRecordDecl>(Tag); Class && Use.DescribesClasses)
      Seen.Classes.addClass(*Class);
  }
  void HandleInlineFunctionDefinition(FunctionDecl *Function) override { visit(Function); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override { visit(Variable); }

private:
  CompilerInstance &Compiler;
  const Settings Use;
  Visited Seen;

  void visit(Decl *Declaration) {
    if (Compiler.hasSema())
      Visitor(Compiler.getSema(), Use, Seen).TraverseDecl(Declaration);
  }
};

struct Action : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    const LangOptions &Language = Compiler.getLangOpts();
    const bool IsDevice = isDeviceCompile(Language);
    const auto isNvptx = std::mem_fn(&llvm::Triple::isNVPTX);
    if (!Language.OpenMP ||
        !(IsDevice ? isNvptx(Compiler.getTarget().getTriple()) : llvm::any_of(Language.OMPTargetTriples, isNvptx)))
      return std::make_unique<ASTConsumer>();
    const Settings Use{IsDevice};
    if (IsDevice && Use.Reduces)
      claimVariableLengthArrays(Compiler.getTarget());
    if (Use.MatchesScans)
      ScanMatcher::takeOver(Compiler.getDiagnostics());
    if (Use.MovesLoopReductions)
      ignoreLoopReductionError(Compiler.getDiagnostics());
    return std::make_unique<Consumer>(Compiler, Use);
  }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

// This one serves CUDA too.
struct ByValueAction : Action {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    const LangOptions &Language = Compiler.getLangOpts();
    if (Compiler.getTarget().getTriple().isNVPTX() && (Language.CUDAIsDevice || isDeviceCompile(Language)) &&
        isOn("warpfold-abi") && isOn("warpfold-by-address"))
      return std::make_unique<ByValueClasses>(Compiler);
    return std::make_unique<ASTConsumer>();
  }
};

__attribute__((constructor)) void registerWithClang() {
  if (!dlsym(RTLD_DEFAULT, "_ZN5clang15PluginASTAction6anchorEv"))
    return;
  static FrontendPluginRegistry::Add<Action> Entry("warpfold", "Prepare OpenMP reductions and scans for the passes");
  static FrontendPluginRegistry::Add<ByValueAction> ByValue("warpfold-by-value", "Name the non-trivial classes");
  registerTypeActions();
}

} // namespace
} // namespace warpfold
