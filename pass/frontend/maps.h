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
using MapPathRef = OMPClauseMappableExprCommon::MappableExprComponentListRef;

// A path leads from a list item back to its variable, or to a member of `this`.
inline OMPClause *createMap(ASTContext &Context, ArrayRef<MapPath> Paths, OpenMPMapClauseKind Kind,
                            bool IsImplicit = false, OpenMPMapModifierKind Modifier = OMPC_MAP_MODIFIER_unknown) {
  SmallVector<Expr *> Items;
  SmallVector<ValueDecl *> Variables;
  for (const MapPath &Path : Paths) {
    ValueDecl *const Named = Path.back().getAssociatedDeclaration();
    Items.push_back(Path.front().getAssociatedExpression());
    Variables.push_back(isa_and_nonnull<FieldDecl>(Named) ? nullptr : Named);
  }
  // Only a part of an implicit item need be present.
  const SourceLocation At = IsImplicit ? SourceLocation() : Items[0]->getExprLoc();
  SmallVector<OpenMPMapModifierKind> Modifiers(NumberOfOMPMapClauseModifiers, OMPC_MAP_MODIFIER_unknown);
  Modifiers[0] = Modifier;
  return OMPMapClause::Create(Context, {At, At, At}, Items, Variables, Paths, SmallVector<Expr *>(Items.size()),
                              nullptr, Modifiers, SmallVector<SourceLocation>(Modifiers.size()), {}, {}, Kind, false,
                              At);
}

inline void setClauses(ASTContext &Context, OMPExecutableDirective &Target, ArrayRef<OMPClause *> Clauses) {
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

inline void addMap(ASTContext &Context, OMPExecutableDirective &Target, const MapPath &Path,
                   OpenMPMapClauseKind Kind = OMPC_MAP_tofrom, bool IsImplicit = false,
                   OpenMPMapModifierKind Modifier = OMPC_MAP_MODIFIER_unknown) {
  SmallVector<OMPClause *> Clauses(Target.clauses());
  Clauses.push_back(createMap(Context, Path, Kind, IsImplicit, Modifier));
  setClauses(Context, Target, Clauses);
}

// `Pointer[0]`.
inline Expr *firstElement(ASTContext &Context, Expr &Pointer) {
  const SourceLocation At = Pointer.getExprLoc();
  return new (Context) ArraySubscriptExpr(&Pointer, IntegerLiteral::Create(Context, {32, 0}, Context.IntTy, At),
                                          Pointer.getType()->getPointeeType(), VK_LValue, OK_Ordinary, At);
}

// Clang crashes on `*this` as a list item, and is right for `this[0]`. A path cannot get shorter, so both its steps
// become that.
template <class Clause> void spellObjectAsElement(ASTContext &Context, const OMPExecutableDirective &Directive) {
  for (const Clause *Each : Directive.getClausesOfKind<Clause>())
    for (const auto &[Variable, Path, Mapper] : Each->component_lists())
      if (auto *Star = dyn_cast<UnaryOperator>(Path[0].getAssociatedExpression());
          Star && Path.size() == 2 && isa<CXXThisExpr>(Path[1].getAssociatedExpression()))
        std::fill_n(const_cast<MapStep *>(Path.begin()), 2,
                    MapStep(firstElement(Context, *Star->getSubExpr()), nullptr, false));
}

// Clang gives such a member the device address of its object.
inline void refuseAddressOfMappedMember(const Place &Here, const OMPExecutableDirective &Data) {
  const auto memberOf = [](MapPathRef Path) {
    return dyn_cast_or_null<FieldDecl>(Path.back().getAssociatedDeclaration());
  };
  SmallVector<const FieldDecl *> Mapped;
  for (const OMPMapClause *Clause : Data.getClausesOfKind<OMPMapClause>())
    for (const auto &[Variable, Path, Mapper] : Clause->component_lists())
      Mapped.push_back(memberOf(Path));
  for (const OMPUseDeviceAddrClause *Clause : Data.getClausesOfKind<OMPUseDeviceAddrClause>())
    for (const auto &[Variable, Path, Mapper] : Clause->component_lists())
      if (const FieldDecl *Member = memberOf(Path);
          Member && llvm::is_contained(Mapped, Member) && !Member->getType()->isPointerType() &&
          !Member->getType()->isReferenceType() && Here.context().getFieldOffset(Member))
        Place{Here.Actions}.refuse(Clause->getBeginLoc(),
                                   "clang gives the object's address for a member that the same directive "
                                   "maps; put 'use_device_addr' on a directive of its own [WF160]");
}

inline void repairObjectItems(ASTContext &Context, const OMPExecutableDirective &Directive) {
  spellObjectAsElement<OMPMapClause>(Context, Directive);
  spellObjectAsElement<OMPToClause>(Context, Directive), spellObjectAsElement<OMPFromClause>(Context, Directive);
}

} // namespace warpfold
