// Repairs the way from a kernel to the data that its clauses map.
#pragma once

#include "captures.h"
#include "maps.h"

namespace warpfold {

inline void captureByValue(OMPExecutableDirective &Target, const ValueDecl *Pointer) {
  auto &Kernel = *const_cast<CapturedStmt *>(Target.getCapturedStmt(OMPD_target));
  for (auto [Capture, Field] : llvm::zip(Kernel.captures(), Kernel.getCapturedRecordDecl()->fields()))
    if (Capture.capturesVariable() && declaresSameEntity(Capture.getCapturedVar(), Pointer)) {
      Capture = {Capture.getLocation(), CapturedStmt::VCK_ByCopy, Capture.getCapturedVar()};
      Field->setType(Field->getType().getNonReferenceType());
      renameKernel(Target);
    }
}

// For `p[i].member` and `(*p).member` the launch passes the pointer's value, but the kernel expects its address.
inline void passMappedPointers(OMPExecutableDirective &Target) {
  const auto isMember = [](const MapStep &Step) { return isa<MemberExpr>(Step.getAssociatedExpression()); };
  for (const OMPMapClause *Clause : Target.getClausesOfKind<OMPMapClause>())
    for (const auto &[Variable, Path, Mapper] : Clause->component_lists())
      if (Variable && Variable->getType().getNonReferenceType()->isPointerType() && llvm::any_of(Path, isMember))
        captureByValue(Target, Variable);
}

// For a scalar under `defaultmap(present)` it is the other way round.
inline void passPresentScalars(ASTContext &Context, OMPExecutableDirective &Target) {
  for (const OMPMapClause *Clause : Target.getClausesOfKind<OMPMapClause>())
    for (const auto &[Variable, Path, Mapper] : Clause->component_lists())
      if (Clause->isImplicit() && Variable && Path.size() == 1 &&
          llvm::is_contained(Clause->getMapTypeModifiers(), OMPC_MAP_MODIFIER_present))
        captureByReference(Context, Target, Variable);
}

// For a section behind a member that refers to a pointer, clang leaves that pointer on the host. On a construct for
// data, its entry would keep a later one from mapping a structure that holds it.
inline void mapPointersBehindReferences(ASTContext &Context, OMPExecutableDirective &Directive) {
  const auto refersToPointer = [](const MapStep &Step) {
    const auto *Member = dyn_cast_or_null<FieldDecl>(Step.getAssociatedDeclaration());
    return Member && Member->getType()->isReferenceType() && Member->getType()->getPointeeType()->isPointerType();
  };
  SmallVector<OMPClause *> Clauses;
  for (const OMPMapClause *Clause : Directive.getClausesOfKind<OMPMapClause>())
    for (const auto &[Variable, Path, Mapper] : Clause->component_lists())
      if (const auto *Step = llvm::find_if(Path.drop_front(), refersToPointer); Step != Path.end())
        Clauses.push_back(createMap(Context, MapPath(Step, Path.end()), OMPC_MAP_alloc));
  if (!Clauses.empty())
    llvm::append_range(Clauses, Directive.clauses()), setClauses(Context, Directive, Clauses);
}

} // namespace warpfold
