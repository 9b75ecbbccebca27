// Reads and adds the `map` clauses of a target directive.
#pragma once

#include "items.h"

namespace warpfold {

inline bool isMapped(const OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  return llvm::any_of(Directive.getClausesOfKind<OMPMapClause>(), [&](const OMPMapClause *Clause) {
    return llvm::any_of(Clause->all_decls(), [&](const ValueDecl *Each) { return declaresSameEntity(Each, Variable); });
  });
}

// Maps a whole variable, or a member of `this`, both ways.
inline void addMap(ASTContext &Context, OMPExecutableDirective &Target, Expr &Item, ValueDecl &Named) {
  const SourceLocation At = Item.getExprLoc();
  const OMPClauseMappableExprCommon::MappableComponent Whole(&Item, &Named, false);
  const SmallVector<OpenMPMapModifierKind> Modifiers(NumberOfOMPMapClauseModifiers, OMPC_MAP_MODIFIER_unknown);
  SmallVector<OMPClause *> Clauses(Target.clauses());
  Clauses.push_back(OMPMapClause::Create(Context, {At, At, At}, {&Item}, {isa<FieldDecl>(Named) ? nullptr : &Named},
                                         {OMPClauseMappableExprCommon::MappableExprComponentList{Whole}}, {nullptr},
                                         nullptr, Modifiers, SmallVector<SourceLocation>(Modifiers.size()), {}, {},
                                         OMPC_MAP_tofrom, false, At));
  // No directive has more expressions than this one.
  const auto *Loop = dyn_cast<OMPLoopDirective>(&Target);
  OMPChildren *Parts = partsOf(*OMPTargetTeamsDistributeParallelForDirective::CreateEmpty(
      Context, Clauses.size(), Loop ? Loop->getLoopsNumber() : 1, {}));
  Parts->setClauses(Clauses);
  Parts->setAssociatedStmt(Target.getAssociatedStmt());
  std::fill(llvm::copy(partsOf(Target)->getChildren(), Parts->getChildren().begin()), Parts->getChildren().end(),
            nullptr);
  partsOf(Target) = Parts;
}

} // namespace warpfold
