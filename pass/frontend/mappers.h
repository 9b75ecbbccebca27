// Refuses the mappers whose entries clang gets wrong. A mapper makes its list inside libomptarget, where the launch
// pass cannot repair it.
#pragma once

#include "maps.h"

namespace warpfold {

// The member of the mapper's variable by which a path starts.
inline const FieldDecl *outermostMember(MapPathRef Path) {
  return Path.size() > 1 ? dyn_cast_or_null<FieldDecl>(Path.end()[-2].getAssociatedDeclaration()) : nullptr;
}

inline void refuseScatteringMapper(const Place &Here, OMPDeclareMapperDecl &Mapper) {
  SmallVector<MapPathRef> Paths;
  for (const OMPClause *Clause : Mapper.clauselists())
    for (const auto &[Variable, Path, Inner] : cast<OMPMapClause>(Clause)->component_lists())
      Paths.push_back(Path);
  const bool MapsWhole = llvm::any_of(Paths, [](MapPathRef Path) { return Path.size() == 1; });
  for (const MapPathRef &Path : Paths) {
    const FieldDecl *Member = outermostMember(Path);
    if (!Member)
      continue;
    const auto sharesMember = [&](MapPathRef Other) { return outermostMember(Other) == Member; };
    const auto isWholeMember = [&](MapPathRef Other) {
      return sharesMember(Other) && llvm::none_of(Other.drop_back(2), std::mem_fn(&MapStep::getAssociatedDeclaration));
    };
    const bool IsInside = !Member->getType()->isPointerType() && !Member->getType()->isReferenceType();
    const SourceLocation At = Path[0].getAssociatedExpression()->getExprLoc();
    if (Member->getType()->isReferenceType() && Here.context().getFieldOffset(Member))
      return Here.refuse(At, "in a mapper, clang attaches a reference member at the start of its structure; "
                             "map it on the construct [WF160]");
    if (!(IsInside && MapsWhole) && llvm::count_if(Paths, sharesMember) > 1 && llvm::none_of(Paths, isWholeMember))
      return Here.refuse(At, "in a mapper, clang maps two parts of one member apart; map all of it too [WF160]");
  }
}

} // namespace warpfold
