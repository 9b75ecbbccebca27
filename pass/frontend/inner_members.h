// Maps a member that only a clause of a directive deep inside a target region names.
//
// Clang maps the members that the region names, and looks for them in clauses only one level down.
#pragma once

#include "members.h"

namespace warpfold {

class InnerMembers {
public:
  static void map(ASTContext &Context, OMPExecutableDirective &Target) {
    const ObjectBlock Block(Target);
    // With no clause for it, the object is mapped whole.
    if (Block.isEmpty() || Block.isWhole())
      return;
    InnerMembers Found(Target);
    Found.search(Target.getRawStmt(), false);
    for (const auto &[Field, Member] : Found.Members)
      if (!Block.maps(Field) && !Field->isBitField())
        addMap(Context, Target, {MapStep(Member, Field, false)},
               Member->getType().isConstant(Context) ? OMPC_MAP_to : OMPC_MAP_tofrom, /*IsImplicit=*/true);
  }

private:
  const OMPExecutableDirective &Target;
  llvm::MapVector<FieldDecl *, MemberExpr *> Members;

  explicit InnerMembers(const OMPExecutableDirective &Target) : Target(Target) {}

  void search(Stmt *Code, bool IsInClause) {
    if (!Code)
      return;
    if (auto *Member = dyn_cast<MemberExpr>(Code); Member && isa<CXXThisExpr>(Member->getBase()->IgnoreParenCasts()))
      if (auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl()); Field && IsInClause)
        Members.insert({Field, Member});
    // A clause declares a variable for a member or an expression. That of the target directive comes from the host.
    if (auto *Own = const_cast<OMPCapturedExprDecl *>(dyn_cast_or_null<OMPCapturedExprDecl>(named(Code))))
      if (IsInClause && !Own->hasAttr<OMPCaptureNoInitAttr>() &&
          !Target.getCapturedStmt(OMPD_target)->capturesVariable(Own))
        search(Own->getInit(), true);
    auto *Inner = dyn_cast<OMPExecutableDirective>(Code);
    if (!Inner)
      return void(llvm::for_each(Code->children(), [&](Stmt *Child) { search(Child, IsInClause); }));
    for (OMPClause *Clause : Inner->clauses())
      for (Stmt *Child : Clause->children())
        search(Child, true);
    if (Inner->hasAssociatedStmt())
      search(Inner->getRawStmt(), false);
  }
};

} // namespace warpfold
