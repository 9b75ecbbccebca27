// Brings back the value of a `lastprivate` or `linear` variable from a combined `target` construct.
//
// OpenMP maps such a variable both ways. Clang passes a scalar by value unless it is mapped, so its last value is lost.
#pragma once

#include "captures.h"

namespace warpfold {

inline bool isMapped(const OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  return llvm::any_of(Directive.getClausesOfKind<OMPMapClause>(), [&](const OMPMapClause *Clause) {
    return llvm::any_of(Clause->all_decls(), [&](const ValueDecl *Each) { return declaresSameEntity(Each, Variable); });
  });
}

// What is `firstprivate` too would get a copy that only goes to the device.
inline void addMap(ASTContext &Context, OMPLoopDirective &Loop, DeclRefExpr &Item) {
  const SourceLocation At = Item.getLocation();
  const OMPClauseMappableExprCommon::MappableComponent Whole(&Item, Item.getDecl(), false);
  const SmallVector<OpenMPMapModifierKind> Modifiers(NumberOfOMPMapClauseModifiers, OMPC_MAP_MODIFIER_unknown);
  SmallVector<OMPClause *> Clauses(Loop.clauses());
  Clauses.push_back(OMPMapClause::Create(Context, {At, At, At}, {&Item}, {Item.getDecl()},
                                         {OMPClauseMappableExprCommon::MappableExprComponentList{Whole}}, {nullptr}, nullptr,
                                         Modifiers, SmallVector<SourceLocation>(Modifiers.size()), {}, {}, OMPC_MAP_tofrom,
                                         false, At));
  // No loop directive has more expressions than this one.
  OMPChildren *Parts = partsOf(*OMPTargetTeamsDistributeParallelForDirective::CreateEmpty(Context, Clauses.size(), Loop.getLoopsNumber(), {}));
  Parts->setClauses(Clauses);
  Parts->setAssociatedStmt(Loop.getAssociatedStmt());
  std::fill(llvm::copy(partsOf(Loop)->getChildren(), Parts->getChildren().begin()), Parts->getChildren().end(), nullptr);
  partsOf(Loop) = Parts;
}

inline void mapLastValues(ASTContext &Context, OMPLoopDirective &Loop) {
  for (OMPClause *Clause : Loop.clauses())
    if (isa_and_nonnull<OMPLastprivateClause, OMPLinearClause>(Clause))
      for (Stmt *Item : Clause->children()) {
        const ValueDecl *Variable = named(Item);
        if (!Variable || Variable->getType().getNonReferenceType()->isPointerType() || isMapped(Loop, Variable))
          continue;
        if (lists<OMPFirstprivateClause>(Loop, Variable) && !isa<OMPCapturedExprDecl>(Variable))
          addMap(Context, Loop, *cast<DeclRefExpr>(Item));
        captureByReference(Context, Loop, Variable);
      }
}

} // namespace warpfold
