// Reads and adds the `map` clauses of a target directive.
#pragma once

#include "items.h"

namespace warpfold {

inline bool isMapped(const OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  return llvm::any_of(Directive.getClausesOfKind<OMPMapClause>(), [&](const OMPMapClause *Clause) {
    return llvm::any_of(Clause->all_decls(), [&](const ValueDecl *Each) { return declaresSameEntity(Each, Variable); });
  });
}

using MapStep = OMPClauseMappableExprCommon::MappableComponent;
using MapPath = OMPClauseMappableExprCommon::MappableExprComponentList;

// A path leads from a list item back to its variable, or to a member of `this`.
inline OMPClause *createMap(ASTContext &Context, ArrayRef<MapPath> Paths, OpenMPMapClauseKind Kind) {
  SmallVector<Expr *> Items;
  SmallVector<ValueDecl *> Variables;
  for (const MapPath &Path : Paths) {
    ValueDecl *const Named = Path.back().getAssociatedDeclaration();
    Items.push_back(Path.front().getAssociatedExpression());
    Variables.push_back(isa<FieldDecl>(Named) ? nullptr : Named);
  }
  const SourceLocation At = Items[0]->getExprLoc();
  const SmallVector<OpenMPMapModifierKind> Modifiers(NumberOfOMPMapClauseModifiers, OMPC_MAP_MODIFIER_unknown);
  return OMPMapClause::Create(Context, {At, At, At}, Items, Variables, Paths, SmallVector<Expr *>(Items.size()),
                              nullptr, Modifiers, SmallVector<SourceLocation>(Modifiers.size()), {}, {}, Kind, false,
                              At);
}

inline void addMap(ASTContext &Context, OMPExecutableDirective &Target, const MapPath &Path,
                   OpenMPMapClauseKind Kind = OMPC_MAP_tofrom) {
  SmallVector<OMPClause *> Clauses(Target.clauses());
  Clauses.push_back(createMap(Context, Path, Kind));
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
