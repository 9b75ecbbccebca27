// Maps the members that a target region uses without naming them in its own code.
//
// Once a region names one member, clang maps only those that it names. It misses what the object's methods and lambdas
// use, and looks in the clauses of inner directives only one level down.
#pragma once

#include "members.h"

namespace warpfold {

class InnerMembers {
public:
  // For the members in clauses. The kernel's parameters may depend on this, so both compiles do it.
  static void mapFromClauses(ASTContext &Context, OMPExecutableDirective &Target) {
    InnerMembers(Context, Target, false).map();
  }

  // Only the end of the file shows every method's code. The host alone needs this.
  static void mapFromCallees(ASTContext &Context, OMPExecutableDirective &Target) {
    InnerMembers(Context, Target, true).map();
  }

private:
  ASTContext &Context;
  OMPExecutableDirective &Target;
  const bool EntersCalls;
  llvm::MapVector<FieldDecl *, MemberExpr *> Members;
  llvm::DenseSet<const Decl *> Entered;

  InnerMembers(ASTContext &Context, OMPExecutableDirective &Target, bool EntersCalls)
      : Context(Context), Target(Target), EntersCalls(EntersCalls) {}

  void map() {
    const ObjectBlock Block(Target);
    // With no clause for it, the object is mapped whole.
    if (Block.isEmpty() || Block.isWhole())
      return;
    search(Target.getRawStmt(), nullptr, false);
    for (const auto &[Field, Member] : Members)
      if (!Block.maps(Field) && !Field->isBitField())
        addMap(Context, Target, {MapStep(Member, Field, false)},
               Member->getType().isConstant(Context) ? OMPC_MAP_to : OMPC_MAP_tofrom, /*IsImplicit=*/true);
  }

  // A callee's `this`, or a base of it, in the terms of the region. `Self` is null in the region's own function.
  Expr *asObject(Expr *Object, Expr *Self) const {
    if (isa<CXXThisExpr>(Object->IgnoreParens()))
      return Self ?: Object;
    auto *Cast = dyn_cast<ImplicitCastExpr>(Object->IgnoreParens());
    Expr *Inner = Cast ? asObject(Cast->getSubExpr(), Self) : nullptr;
    if (!Inner)
      return nullptr;
    const CXXCastPath Path(Cast->path());
    return ImplicitCastExpr::Create(Context, Cast->getType(), Cast->getCastKind(), Inner, &Path, VK_PRValue, {});
  }

  void enter(const FunctionDecl *Callee, Expr *Self) {
    if (EntersCalls && Entered.insert(Callee->getCanonicalDecl()).second)
      search(Callee->getBody(), Self, true);
  }

  void search(Stmt *Code, Expr *Self, bool IsMissed) {
    if (!Code)
      return;
    if (auto *Member = dyn_cast<MemberExpr>(Code))
      if (Expr *Object = asObject(Member->getBase(), Self)) {
        auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
        if (Field && IsMissed)
          Members.insert({Field, MemberExpr::CreateImplicit(Context, Object, true, Field, Member->getType(), VK_LValue,
                                                            Member->getObjectKind())});
        if (const auto *Method = dyn_cast<CXXMethodDecl>(Member->getMemberDecl()))
          enter(Method, Object);
      }
    // A lambda that the region's own function has made has the same object.
    if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(Code); Call && isLambdaCallOperator(Call->getDirectCallee()))
      if (const FunctionDecl *Body = Call->getDirectCallee();
          !Self && Body->getParent()->getParent()->Encloses(Target.getInnermostCapturedStmt()->getCapturedDecl()))
        enter(Body, nullptr);
    // A clause declares a variable for a member or an expression. That of the target directive comes from the host.
    if (auto *Own = const_cast<OMPCapturedExprDecl *>(dyn_cast_or_null<OMPCapturedExprDecl>(named(Code))))
      if (IsMissed && !Own->hasAttr<OMPCaptureNoInitAttr>() &&
          !Target.getCapturedStmt(OMPD_target)->capturesVariable(Own))
        search(Own->getInit(), Self, true);
    auto *Inner = dyn_cast<OMPExecutableDirective>(Code);
    if (!Inner)
      return void(llvm::for_each(Code->children(), [&](Stmt *Child) { search(Child, Self, IsMissed); }));
    for (OMPClause *Clause : Inner->clauses())
      for (Stmt *Child : Clause->children())
        search(Child, Self, true);
    if (Inner->hasAssociatedStmt())
      search(Inner->getRawStmt(), Self, IsMissed);
  }
};

} // namespace warpfold
