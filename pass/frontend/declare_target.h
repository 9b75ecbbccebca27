// Repairs the private copies of a `declare target` variable, which clang captures only by halves.
#pragma once

#include "globals.h"
#include "maps.h"

namespace warpfold {

inline const VarDecl *asDeclareTarget(const ValueDecl *Declaration) {
  const VarDecl *Variable = asGlobal(Declaration);
  return Variable && OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(Variable) ? Variable : nullptr;
}

// The directives that lead from a target directive to the one at hand.
using Nest = ArrayRef<OMPExecutableDirective *>;

// Clang uses the private copy only in the construct's own statements. Within a further directive it names the original.
inline void privatiseThroughout(const Place &Here, Nest Around, const Item &Each) {
  // A thread that is alone may as well update the original.
  const bool IsAlone = llvm::all_of(Around, [](const OMPExecutableDirective *Outer) {
    return llvm::is_contained({OMPD_target, OMPD_target_simd, OMPD_simd}, Outer->getDirectiveKind());
  });
  if (asDeclareTarget(Each.whole()) && !Each.IsForTasks && !IsAlone)
    Privatiser::run(Here, *Around.back(), Each);
}

template <class Clause> void addListed(llvm::SetVector<const VarDecl *> &Globals, const OMPExecutableDirective &From) {
  for (const Clause *Each : From.getClausesOfKind<Clause>())
    for (const Expr *Listed : llvm::make_range(Each->varlist_begin(), Each->varlist_end()))
      Globals.insert(asDeclareTarget(named(Listed)));
}

// In a `declare target` function, clang makes the copies of other clauses and of counters, and then uses the original.
inline void privatiseInFunction(const Place &Here, OMPExecutableDirective &Directive) {
  const OpenMPDirectiveKind Kind = Directive.getDirectiveKind();
  // Clang makes no copies for these.
  if (Kind == OMPD_loop || isOpenMPLoopTransformationDirective(Kind))
    return;
  llvm::SetVector<const VarDecl *> Globals;
  addListed<OMPPrivateClause>(Globals, Directive), addListed<OMPFirstprivateClause>(Globals, Directive);
  addListed<OMPLastprivateClause>(Globals, Directive), addListed<OMPLinearClause>(Globals, Directive);
  SmallVector<Expr *> Steps;
  for (const OMPLinearClause *Clause : Directive.getClausesOfKind<OMPLinearClause>())
    llvm::append_range(Steps, const_cast<OMPLinearClause *>(Clause)->updates());
  if (const auto *Loop = dyn_cast<OMPLoopDirective>(&Directive)) {
    for (const Expr *Counter : Loop->counters())
      Globals.insert(asDeclareTarget(named(Counter)));
    llvm::append_range(Steps, Loop->updates());
  }
  llvm::erase_if(Steps, std::logical_not());
  for (const VarDecl *Global : Globals)
    if (Global && !Global->getType().isConstQualified())
      Privatiser{Here, Global}.runIfUnmarked(Directive, Steps);
}

// The kernel would get the host's value, and reduce into that. A section of a pointer is reached through a copy of it
// all the same.
inline void passOriginal(const Place &Here, Nest Around, const Item &Each) {
  const VarDecl *Global = asDeclareTarget(Each.whole());
  if (!Global || Item::baseOf(Each.Original) || lists<OMPFirstprivateClause>(*Around[0], Global))
    return;
  dropImplicitCopies(Here.context(), *Around[0],
                     [&](const ValueDecl *Copied) { return declaresSameEntity(Copied, Global); });
  for (OMPExecutableDirective *Outer : Around)
    if (!lists<OMPFirstprivateClause>(*Outer, Global))
      captureByReference(Here.context(), *Outer, Global);
}

// A kernel has a parameter for a `link` variable that it captures, but clang passes none if a `map` clause names that
// variable. The clause now maps it like any other, and a second one lets the device's code find it by name.
inline void passLinkedVariables(ASTContext &Context, OMPExecutableDirective &Target) {
  SmallVector<MapPath> Linked;
  for (const OMPMapClause *Clause : Target.getClausesOfKind<OMPMapClause>())
    for (const auto &[Mapped, Path, Mapper] : Clause->component_lists()) {
      const VarDecl *Global = asDeclareTarget(Mapped);
      if (!Global ||
          OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(Global) != OMPDeclareTargetDeclAttr::MT_Link ||
          !Target.getCapturedStmt(OMPD_target)->capturesVariable(Global))
        continue;
      Linked.emplace_back(Path);
      auto *Plain =
          VarDecl::Create(Context, Context.getTranslationUnitDecl(), Global->getLocation(), Global->getLocation(),
                          Global->getIdentifier(), Global->getType(), nullptr, SC_Extern);
      const_cast<MapStep &>(Path.back()) = MapStep(Path.back().getAssociatedExpression(), Plain, false);
    }
  for (const MapPath &Path : Linked)
    addMap(Context, Target, Path, OMPC_MAP_alloc);
}

// A reduction that is not outlined folds into the global variable, unless the region around it has captured that.
inline void refusePrivateGlobal(const Place &Here, Nest Around, const Item &Each) {
  const VarDecl *Global = asGlobal(Each.whole());
  const auto makesPrivate = [&](const OMPExecutableDirective *Outer) {
    return lists<OMPPrivateClause>(*Outer, Global);
  };
  const auto Region = llvm::find_if(llvm::reverse(Around), [](const auto *Outer) { return isOutlined(*Outer); });
  if (Global && !Item::baseOf(Each.Original) && *Region != Around.back() && llvm::any_of(Around, makesPrivate) &&
      !(*Region)->getInnermostCapturedStmt()->capturesVariable(Global))
    Here.refuse(Each.Original->getExprLoc(), "clang would reduce into this global variable and not into its private "
                                             "copy; use a local variable [WF160]");
}

} // namespace warpfold
