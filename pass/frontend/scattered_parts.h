// Refuses the lists in which clang maps the parts of one member apart, where the launch pass cannot join them.
#pragma once

#include "maps.h"

namespace warpfold {

template <class Clauses> SmallVector<MapPathRef> mappedPaths(const Clauses &All) {
  SmallVector<MapPathRef> Paths;
  for (const OMPClause *Clause : All)
    if (const auto *Map = dyn_cast<OMPMapClause>(Clause))
      for (const auto &[Variable, Path, Mapper] : Map->component_lists())
        Paths.push_back(Path);
  return Paths;
}

inline const FieldDecl *memberOf(const MapStep &Step) {
  return dyn_cast_or_null<FieldDecl>(Step.getAssociatedDeclaration());
}

inline bool leadsElsewhere(const MapStep &Step) {
  const FieldDecl *Member = memberOf(Step);
  return Member && (Member->getType()->isPointerType() || Member->getType()->isReferenceType());
}

// The pointer or reference member behind which a path ends, with all steps before it. Empty if there is none.
inline MapPathRef lastPointer(MapPathRef Path) {
  return {llvm::find_if(Path.drop_front(), leadsElsewhere), Path.end()};
}

inline bool isSamePath(const ASTContext &Context, MapPathRef A, MapPathRef B) {
  llvm::FoldingSetNodeID Left, Right;
  A[0].getAssociatedExpression()->Profile(Left, Context, true);
  B[0].getAssociatedExpression()->Profile(Right, Context, true);
  return Left == Right;
}

// Whether another path maps something else behind the pointer at which this one ends in a member, and none maps it all.
inline bool isOneOfSeveralParts(const ASTContext &Context, MapPathRef Path, ArrayRef<MapPathRef> Paths) {
  const MapPathRef Pointer = lastPointer(Path);
  if (Pointer.empty() || llvm::none_of(Path.drop_back(Pointer.size()), memberOf))
    return false;
  unsigned Parts = 0;
  for (const MapPathRef Other : Paths)
    if (Other.size() >= Pointer.size() && isSamePath(Context, Other.take_back(Pointer.size()), Pointer)) {
      const bool IsPointerItself = Other.size() == Pointer.size() && memberOf(Pointer[0])->getType()->isPointerType();
      if (!IsPointerItself && llvm::none_of(Other.drop_back(Pointer.size()), memberOf))
        return false;
      Parts += !IsPointerItself;
    }
  return Parts > 1;
}

// In one block they would share a reference count, and a part that leaves before the others would not be copied back.
inline void refusePartsEnteredTogether(const Place &Here, const OMPExecutableDirective &Directive) {
  const SmallVector<MapPathRef> Paths = mappedPaths(Directive.clauses());
  for (const MapPathRef Path : Paths)
    if (isa<OMPTargetEnterDataDirective>(Directive) && isOneOfSeveralParts(Here.context(), Path, Paths))
      return Place{Here.Actions}.refuse(Path[0].getAssociatedExpression()->getExprLoc(),
                                        "clang maps two parts of what one member points to apart; "
                                        "map all of that too [WF160]");
}

// A mapper makes its list inside libomptarget. Clang's block reaches from a part of the first member to one of the
// last.
inline void refuseScatteringMapper(const Place &Here, OMPDeclareMapperDecl &Mapper) {
  const SmallVector<MapPathRef> Paths = mappedPaths(Mapper.clauselists());
  const auto outermost = [](MapPathRef Path) { return Path.size() > 1 ? memberOf(Path.end()[-2]) : nullptr; };
  for (const MapPathRef Path : Paths) {
    const FieldDecl *Member = outermost(Path);
    if (!Member)
      continue;
    const SourceLocation At = Path[0].getAssociatedExpression()->getExprLoc();
    if (Member->getType()->isReferenceType() && Here.context().getFieldOffset(Member))
      return Here.refuse(At, "in a mapper, clang attaches a reference member at the start of its structure; "
                             "map it on the construct [WF160]");
    bool HasBefore = false, HasAfter = false, HasWhole = false;
    unsigned Parts = 0;
    for (const MapPathRef Other : Paths) {
      const FieldDecl *Own = outermost(Other);
      HasBefore |= !Own || Own->getFieldIndex() < Member->getFieldIndex();
      HasAfter |= !Own || Own->getFieldIndex() > Member->getFieldIndex();
      HasWhole |= Own == Member &&
                  (Member->getType()->isPointerType() ? Other.size() == 3 && !memberOf(Other[0]) : Other.size() == 2);
      Parts += Own == Member && Other.size() > 2;
    }
    if (Parts > 1 && !HasWhole && (leadsElsewhere(Path.end()[-2]) || !HasBefore || !HasAfter))
      return Here.refuse(At, "in a mapper, clang maps two parts of one member apart; map all of it too [WF160]");
  }
}

} // namespace warpfold
