// Keeps a member that is mapped alone aligned as it is within its structure.
//
// A kernel counts on the structure's alignment, and LLVM then widens its loads. libomptarget pads a copy to keep that
// only where one entry groups several members. So the member is listed once more, with `alloc`, which moves nothing.
#pragma once

#include "maps.h"

namespace warpfold {

// Whether a path only names members, and leads to an offset that is no multiple of the structure's alignment.
inline bool liesOffAlignment(ASTContext &Context, ArrayRef<MapStep> Path) {
  uint64_t Offset = 0;
  for (const MapStep &Step : Path) {
    const auto *Member = dyn_cast<MemberExpr>(Step.getAssociatedExpression());
    const auto *Field = Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
    if (!Field || Field->getType()->isReferenceType())
      return false;
    Offset += Context.getFieldOffset(Field);
    const Expr *Owner = Member->getBase()->IgnoreParenImpCasts();
    if (isa<MemberExpr>(Owner) && !Member->isArrow())
      continue;
    // For `this` in a class with a base, clang would make the group as large as the object.
    const auto *Class = isa<CXXThisExpr>(Owner) ? Owner->getType()->getPointeeCXXRecordDecl() : nullptr;
    const QualType Structure =
        Member->isArrow() ? Member->getBase()->getType()->getPointeeType() : Member->getBase()->getType();
    return (Class ? Class->getNumBases() == 0 : isa<DeclRefExpr>(Owner)) && Offset % Context.getTypeAlign(Structure);
  }
  return false;
}

inline void padLoneMembers(ASTContext &Context, OMPExecutableDirective &Directive) {
  const OpenMPDirectiveKind Kind = Directive.getDirectiveKind();
  if (!isOpenMPTargetExecutionDirective(Kind) && Kind != OMPD_target_data && Kind != OMPD_target_enter_data)
    return;
  llvm::MapVector<const Decl *, SmallVector<MapPath, 1>> ByVariable;
  for (const OMPMapClause *Clause : Directive.getClausesOfKind<OMPMapClause>())
    for (const auto &[Variable, Path, Mapper] : Clause->component_lists())
      ByVariable[Variable ? Variable->getCanonicalDecl() : nullptr].emplace_back(Path);
  for (const auto &[Variable, Paths] : ByVariable)
    if (Paths.size() == 1 && liesOffAlignment(Context, Paths[0]))
      addMap(Context, Directive, Paths[0], OMPC_MAP_alloc);
}

} // namespace warpfold
