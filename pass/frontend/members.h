// Keeps a member that a combined `target` directive reduces, or gives a last value, in step with the rest of its
// object.
//
// Such a member goes by a reference, which clang maps as a variable of its own. Other members of `this` share one block
// on the device. If that block covers the member, the runtime either finds the member present and never copies it, or
// cannot place the block around it. So the object is now mapped first, and the member with it.
#pragma once

#include "captures.h"
#include "maps.h"

#include "clang/AST/ASTLambda.h"

namespace warpfold {

// host/object.h knows the entries that it may drop by this modifier, which otherwise has no effect.
constexpr auto AddedEntry = OMPC_MAP_MODIFIER_close;

// The member of `this` that a reference of clang's own stands for.
inline MemberExpr *memberBehind(const ValueDecl *Variable) {
  auto *Reference = const_cast<OMPCapturedExprDecl *>(dyn_cast_or_null<OMPCapturedExprDecl>(Variable));
  auto *Member = Reference ? dyn_cast<MemberExpr>(Reference->getInit()->IgnoreParens()) : nullptr;
  return Member && isa<CXXThisExpr>(Member->getBase()->IgnoreParenCasts()) ? Member : nullptr;
}

// What the clauses make of the object.
class ObjectBlock {
public:
  explicit ObjectBlock(const OMPExecutableDirective &Target) {
    addAll<OMPMapClause>(Target), addAll<OMPIsDevicePtrClause>(Target), addAll<OMPHasDeviceAddrClause>(Target);
  }

  bool isEmpty() const { return Members.empty() && !IsWhole; }
  bool isWhole() const { return IsWhole; }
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

  template <class Clause> void addAll(const OMPExecutableDirective &Target) {
    for (const Clause *Each : Target.getClausesOfKind<Clause>())
      for (const auto &[Variable, Path, Mapper] : Each->component_lists())
        if (!Variable)
          add(Path);
  }

  void add(MapPathRef Path) {
    const auto *Member = dyn_cast_or_null<FieldDecl>(Path.back().getAssociatedDeclaration());
    Member ? Members.push_back(Member) : void(IsWhole = true);
    for (const auto &Step : Path)
      if (const ValueDecl *Part = Step.getAssociatedDeclaration())
        IsGroup |= Part->getType()->isReferenceType() || (Part->getType()->isPointerType() && &Step != Path.data());
      else
        IsGroup = true;
  }
};

// Whether code does more with its own object than name members, or has a lambda.
inline bool mayUseOtherMembers(const Stmt *Code) {
  if (const auto *Inner = dyn_cast_or_null<OMPExecutableDirective>(Code))
    return Inner->hasAssociatedStmt() && mayUseOtherMembers(Inner->getRawStmt());
  if (const auto *Member = dyn_cast_or_null<MemberExpr>(Code))
    if (isa<CXXThisExpr>(Member->getBase()->IgnoreParenCasts()))
      return isa<CXXMethodDecl>(Member->getMemberDecl());
  const auto *Name = dyn_cast_or_null<DeclRefExpr>(Code);
  const CXXRecordDecl *Class = Name ? Name->getType()->getAsCXXRecordDecl() : nullptr;
  return isa_and_nonnull<CXXThisExpr>(Code) || (Class && Class->isLambda()) ||
         (Code && llvm::any_of(Code->children(), mayUseOtherMembers));
}

inline void mapMembersWithObject(ASTContext &Context, OMPExecutableDirective &Target) {
  const ObjectBlock Block(Target);
  auto &Task = *cast<CapturedStmt>(Target.getAssociatedStmt());
  auto &Region = *cast<CapturedStmt>(Task.getCapturedStmt());
  // With no clause for it, the object is mapped whole and both ways.
  const bool IsImplicit =
      Block.isEmpty() && llvm::any_of(Region.captures(), std::mem_fn(&CapturedStmt::Capture::capturesThis));
  Expr *Object = nullptr;
  for (const CapturedStmt::Capture &Capture : Region.captures()) {
    const VarDecl *Reference = Capture.capturesVariable() ? Capture.getCapturedVar() : nullptr;
    MemberExpr *Member = memberBehind(Reference);
    auto *Named = Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
    const bool IsLast = lists<OMPLastprivateClause>(Target, Reference);
    if (!Named || Named->getType()->isReferenceType() || Named->isBitField() ||
        (lists<OMPFirstprivateClause>(Target, Reference) && !IsLast))
      continue;
    Expr *This = Member->getBase()->IgnoreParenCasts();
    const bool IsCovered = IsImplicit || Block.covers(Named, *This->getType()->getPointeeCXXRecordDecl());
    // The block may still grow by what those use.
    if (!IsCovered && (Block.isEmpty() || !mayUseOtherMembers(&Target)))
      continue;
    Object = This;
    if (!IsImplicit && !Block.maps(Named) && (IsLast || !Named->getType()->isPointerType()))
      addMap(Context, Target, {MapStep(Member, Named, false)}, OMPC_MAP_tofrom, /*IsImplicit=*/!IsCovered,
             IsCovered ? OMPC_MAP_MODIFIER_unknown : AddedEntry);
  }
  if (Object && !Region.capture_begin()->capturesThis()) {
    setCode(Task, withObjectFirst(Context, Region, *Object));
    renameKernel(Target);
  }
}

// Under `defaultmap(firstprivate)` clang does not copy the members that the kernel names. The object is no variable of
// that category, and is mapped both ways.
inline void copyMembersByDefault(ASTContext &Context, OMPExecutableDirective &Target) {
  const auto coversMembers = [](const OMPDefaultmapClause *Clause) {
    return Clause->getDefaultmapModifier() == OMPC_DEFAULTMAP_MODIFIER_firstprivate &&
           !llvm::is_contained({OMPC_DEFAULTMAP_scalar, OMPC_DEFAULTMAP_pointer}, Clause->getDefaultmapKind());
  };
  if (llvm::none_of(Target.getClausesOfKind<OMPDefaultmapClause>(), coversMembers))
    return;
  for (OMPClause *&Clause : partsOf(Target)->getClauses())
    if (auto *Map = dyn_cast_or_null<OMPMapClause>(Clause);
        Map && Map->isImplicit() && llvm::is_contained(Map->all_decls(), nullptr)) {
      SmallVector<MapPath> Paths;
      for (const auto &[Variable, Path, Mapper] : Map->component_lists())
        Paths.emplace_back(Path);
      Clause = createMap(Context, Paths, OMPC_MAP_tofrom, /*IsImplicit=*/true);
    }
}

// For an inherited pointer, clang overlooks the program's clause and maps the pointer too. Its copy then replaces the
// device's address.
inline void keepAttachedPointers(ASTContext &Context, OMPExecutableDirective &Target) {
  SmallVector<const ValueDecl *> Attached;
  for (const OMPMapClause *Clause : Target.getClausesOfKind<OMPMapClause>())
    for (const auto &[Variable, Path, Mapper] : Clause->component_lists())
      if (!Clause->isImplicit() && !Variable && Path.size() > 1)
        Attached.push_back(Path.back().getAssociatedDeclaration());
  for (OMPClause *&Clause : partsOf(Target)->getClauses())
    if (auto *Map = dyn_cast_or_null<OMPMapClause>(Clause); Map && Map->isImplicit()) {
      SmallVector<MapPath> Kept;
      for (const auto &[Variable, Path, Mapper] : Map->component_lists())
        if (const ValueDecl *Part = Path[0].getAssociatedDeclaration();
            Variable || !Part || !Part->getType()->isPointerType() || !llvm::is_contained(Attached, Part))
          Kept.emplace_back(Path);
      if (Kept.size() < Map->getTotalComponentListNum())
        Clause = Kept.empty() ? OMPFirstprivateClause::Create(Context, {}, {}, {}, {}, {}, {}, nullptr)
                              : createMap(Context, Kept, Map->getMapType(), /*IsImplicit=*/true);
    }
}

// OpenMP maps the item of such a directive, and a bit-field cannot be mapped.
inline void refuseBitField(const Place &Here, const Item &Each) {
  const auto *Copy = dyn_cast_or_null<OMPCapturedExprDecl>(Each.whole());
  if (Copy && Copy->getInit()->getSourceBitField())
    Here.refuse(Each.Original->getExprLoc(),
                "a target directive cannot reduce a bit-field; use a local variable [WF160]");
}

} // namespace warpfold
