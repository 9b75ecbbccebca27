// Keeps a member that a combined `target` directive reduces, or gives a last value, in step with the rest of its
// object.
//
// Such a member goes by a reference, which clang maps as a variable of its own. Other members of `this` share one block
// on the device. If that block covers the member, the runtime either finds the member present and never copies it, or
// cannot place the block around it. So the object is now mapped first, and the member with it.
#pragma once

#include "captures.h"
#include "maps.h"

namespace warpfold {

// The member of `this` that a reference of clang's own stands for.
inline MemberExpr *memberBehind(const ValueDecl *Variable) {
  auto *Reference = const_cast<OMPCapturedExprDecl *>(dyn_cast_or_null<OMPCapturedExprDecl>(Variable));
  auto *Member = Reference ? dyn_cast<MemberExpr>(Reference->getInit()->IgnoreParens()) : nullptr;
  return Member && isa<CXXThisExpr>(Member->getBase()->IgnoreParenCasts()) ? Member : nullptr;
}

// What the `map` clauses make of the object.
class ObjectBlock {
public:
  explicit ObjectBlock(const OMPExecutableDirective &Target) {
    for (const OMPMapClause *Clause : Target.getClausesOfKind<OMPMapClause>())
      for (const auto &[Variable, Path, Mapper] : Clause->component_lists())
        if (!Variable)
          add(Path);
  }

  bool isEmpty() const { return Members.empty() && !IsWhole; }
  bool maps(const FieldDecl *Member) const { return llvm::is_contained(Members, Member); }

  // For a class with a base, clang makes any block as large as the object.
  bool covers(const FieldDecl *Member, const CXXRecordDecl &Class) const {
    if (IsWhole || (Class.getNumBases() > 0 && (Members.size() > 1 || IsGroup)))
      return true;
    const auto Place = [](const FieldDecl *Each) { return Each->getFieldIndex(); };
    return maps(Member) || (llvm::any_of(Members, [&](const FieldDecl *Each) { return Place(Each) < Place(Member); }) &&
                            llvm::any_of(Members, [&](const FieldDecl *Each) { return Place(Each) > Place(Member); }));
  }

private:
  SmallVector<const FieldDecl *> Members;
  bool IsWhole = false;
  // A single member gets a block only if the clause goes through a pointer or takes a section.
  bool IsGroup = false;

  void add(OMPClauseMappableExprCommon::MappableExprComponentListRef Path) {
    const auto *Member = dyn_cast_or_null<FieldDecl>(Path.back().getAssociatedDeclaration());
    Member ? Members.push_back(Member) : void(IsWhole = true);
    for (const auto &Step : Path)
      if (const ValueDecl *Part = Step.getAssociatedDeclaration())
        IsGroup |= Part->getType()->isReferenceType() || (Part->getType()->isPointerType() && &Step != Path.data());
      else
        IsGroup = true;
  }
};

inline void mapMembersWithObject(ASTContext &Context, OMPExecutableDirective &Target) {
  const ObjectBlock Block(Target);
  const CapturedStmt &Region = *Target.getCapturedStmt(OMPD_target);
  // With no clause for it, the object is mapped whole and both ways.
  const bool IsImplicit =
      Block.isEmpty() && llvm::any_of(Region.captures(), std::mem_fn(&CapturedStmt::Capture::capturesThis));
  Expr *Object = nullptr;
  for (const CapturedStmt::Capture &Capture : Region.captures()) {
    const VarDecl *Reference = Capture.capturesVariable() ? Capture.getCapturedVar() : nullptr;
    MemberExpr *Member = memberBehind(Reference);
    auto *Named = Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
    if (!Named || Named->getType()->isReferenceType() ||
        (lists<OMPFirstprivateClause>(Target, Reference) && !lists<OMPLastprivateClause>(Target, Reference)))
      continue;
    Expr *This = Member->getBase()->IgnoreParenCasts();
    if (!IsImplicit && !Block.covers(Named, *This->getType()->getPointeeCXXRecordDecl()))
      continue;
    Object = This;
    if (!IsImplicit && !Block.maps(Named) && !Named->getType()->isPointerType())
      addMap(Context, Target, *Member, *Named);
  }
  if (Object)
    captureObjectFirst(Context, Target, *Object);
}

} // namespace warpfold
