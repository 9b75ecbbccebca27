// Lets a `loop` that is bound to the teams of a target region have a `reduction` clause.
//
// Clang makes such a loop a `distribute`, which cannot reduce, and refuses the clause. That error is turned off. Where
// the loop ends the teams region, and the rest does not name the variable, the clause means the same on the `teams`
// directive, and moves there.
#pragma once

#include "items.h"

namespace warpfold {

class TeamsLoops : public RecursiveASTVisitor<TeamsLoops> {
public:
  // For a directive that is not combined with a loop.
  static void moveClauses(const Place &Here, OMPExecutableDirective &Teams) {
    if (!isa<OMPTeamsDirective, OMPTargetTeamsDirective>(Teams) || !Here.InTargetRegion)
      return;
    Stmt *Last = Teams.getRawStmt();
    while (auto *Block = dyn_cast_or_null<CompoundStmt>(Last))
      Last = Block->body_back();
    auto *const Loop = dyn_cast_or_null<OMPExecutableDirective>(Last);
    if (!Loop || !bindsToTeams(*Loop, true))
      return;

    TeamsLoops Rest;
    Rest.Skipped = Loop;
    Rest.TraverseStmt(Teams.getRawStmt());
    for (OMPClause *Clause : Teams.clauses())
      if (isa<OMPReductionClause, OMPFirstprivateClause>(Clause) && !Clause->isImplicit())
        llvm::for_each(Clause->children(), [&](Stmt *Item) { Rest.TraverseStmt(Item); });
    const auto canMove = [&](const Item &Each) {
      // The bounds of a section might change within the region.
      const auto *Variable = isa<DeclRefExpr>(Each.Original) ? dyn_cast<VarDecl>(Each.whole()) : nullptr;
      // The region would go on naming the original of a `declare target` variable.
      return Variable && !Variable->hasAttr<OMPDeclareTargetDeclAttr>() &&
             Teams.getInnermostCapturedStmt()->capturesVariable(Variable) && !Rest.Named.contains(Variable);
    };
    if (!llvm::all_of(itemsOf(*Loop), canMove))
      return;

    SmallVector<OMPClause *> Clauses(Teams.clauses());
    for (OMPClause *const &Clause : Loop->clauses())
      if (isa<OMPReductionClause>(Clause))
        Clauses.push_back(
            std::exchange(const_cast<OMPClause *&>(Clause), OMPSharedClause::CreateEmpty(Here.context(), 0)));
    if (Clauses.size() > Teams.clauses().size())
      partsOf(Teams) = partsOf(*OMPTeamsDirective::Create(Here.context(), {}, {}, Clauses, Teams.getAssociatedStmt()));
  }

  // Gives the error for a clause that has not moved.
  static void check(DiagnosticsEngine &Diagnostics, OMPExecutableDirective &Loop, bool IsInTeams) {
    if (bindsToTeams(Loop, IsInTeams) && Loop.hasClausesOfKind<OMPReductionClause>())
      Diagnostics.Report(Loop.getBeginLoc(), Diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
          << "a 'loop' that is bound to teams can only reduce if it ends a target region's teams, and only whole "
             "variables that they use nowhere else and that are not 'declare target'; write 'teams loop' as one "
             "directive [WF160]";
  }

  bool dataTraverseStmtPre(Stmt *Statement) {
    if (auto *Reference = dyn_cast<DeclRefExpr>(Statement))
      Named.insert(Reference->getDecl());
    return Statement != Skipped;
  }

private:
  llvm::SmallPtrSet<const ValueDecl *, 16> Named;
  const Stmt *Skipped = nullptr;

  static bool bindsToTeams(const OMPExecutableDirective &Loop, bool IsInTeams) {
    const auto *Bind = Loop.getSingleClause<OMPBindClause>();
    return isa<OMPDistributeDirective>(Loop) ||
           (isa<OMPGenericLoopDirective>(Loop) && (Bind ? Bind->getBindKind() == OMPC_BIND_teams : IsInTeams));
  }
};

} // namespace warpfold
