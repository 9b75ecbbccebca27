// Maps the members that a target region uses without naming them in its own code.
//
// Once a region names one member, clang maps only those that it names. It misses what the object's methods and lambdas
// use, and looks in the clauses of inner directives only one level down. Where this file cannot tell either, there is
// an entry for the whole object. host/object.h drops a callee's entries if the program has mapped a part of its own
// choice.
#pragma once

#include "members.h"

namespace warpfold {

class InnerMembers {
public:
  // For the members in clauses. The kernel's parameters may depend on this, so both compiles do it.
  static void mapFromClauses(ASTContext &Context, OMPExecutableDirective &Target) {
    InnerMembers(Context, Target, false).map(OMPC_MAP_MODIFIER_unknown);
  }

  // Only the end of the file shows every method's code. The host alone needs this.
  static void mapFromCallees(ASTContext &Context, OMPExecutableDirective &Target, bool HasRuntime) {
    InnerMembers Found(Context, Target, true);
    Found.map(HasRuntime ? AddedEntry : OMPC_MAP_MODIFIER_unknown);
    if (!Found.Escaping || !HasRuntime)
      return;
    // It comes first, so that it overwrites no pointer that another entry has attached.
    const MapPath Whole{MapStep(firstElement(Context, *Found.Escaping), nullptr, false)};
    SmallVector<OMPClause *> Clauses{createMap(Context, Whole, OMPC_MAP_to, /*IsImplicit=*/true, AddedEntry)};
    llvm::append_range(Clauses, Target.clauses());
    setClauses(Context, Target, Clauses);
  }

private:
  ASTContext &Context;
  OMPExecutableDirective &Target;
  const bool EntersCalls;
  llvm::MapVector<FieldDecl *, MemberExpr *> Members;
  llvm::DenseSet<const Decl *> Entered;
  // The region's `this`, if it goes where the search cannot follow.
  Expr *Escaping = nullptr;

  InnerMembers(ASTContext &Context, OMPExecutableDirective &Target, bool EntersCalls)
      : Context(Context), Target(Target), EntersCalls(EntersCalls) {}

  void map(OpenMPMapModifierKind Modifier) {
    const ObjectBlock Block(Target);
    // With no clause for it, the object is mapped whole.
    if (Block.isEmpty() || Block.isWhole())
      return;
    search(Target.getRawStmt(), nullptr, false);
    for (const auto &[Field, Member] : Members)
      if (!Block.maps(Field) && !Member->getType()->isIncompleteType())
        addMap(Context, Target, {MapStep(Member, Field, false)},
               Member->getType().isConstant(Context) ? OMPC_MAP_to : OMPC_MAP_tofrom, /*IsImplicit=*/true, Modifier);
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

  void escape(Expr *Object) { Escaping = Object->IgnoreParenImpCasts(); }

  void enter(const FunctionDecl *Callee, Expr *Self) {
    if (EntersCalls && Entered.insert(Callee->getCanonicalDecl()).second)
      search(Callee->getBody(), Self, true);
  }

  void use(MemberExpr &Member, Expr *Object, bool IsMissed) {
    if (const auto *Method = dyn_cast<CXXMethodDecl>(Member.getMemberDecl()); Method && Method->isInstance())
      // The device may have another variant of it.
      return Method->hasBody() && !Method->isVirtual() && !Method->hasAttr<OMPDeclareVariantAttr>()
                 ? enter(Method, Object)
                 : escape(Object);
    auto *Field = dyn_cast<FieldDecl>(Member.getMemberDecl());
    // A bit-field cannot be mapped.
    if (Field && Field->isBitField())
      escape(Object);
    else if (Field && IsMissed)
      Members.insert({Field, MemberExpr::CreateImplicit(Context, Object, true, Field, Member.getType(), VK_LValue,
                                                        Member.getObjectKind())});
  }

  // A lambda that the region's own function has made has the same object.
  void useLambda(const CXXRecordDecl &Class) {
    const auto isObject = [](const LambdaCapture &Each) { return Each.getCaptureKind() == LCK_This; };
    if (!Class.getParent()->Encloses(Target.getInnermostCapturedStmt()->getCapturedDecl()) ||
        llvm::none_of(Class.captures(), isObject))
      return;
    if (const FunctionTemplateDecl *Generic = Class.getDependentLambdaCallOperator())
      llvm::for_each(Generic->specializations(), [&](const FunctionDecl *Each) { enter(Each, nullptr); });
    else
      enter(Class.getLambdaCallOperator(), nullptr);
  }

  void search(Stmt *Code, Expr *Self, bool IsMissed) {
    if (!Code || isa<UnaryExprOrTypeTraitExpr>(Code))
      return;
    if (auto *Member = dyn_cast<MemberExpr>(Code))
      if (Expr *Object = asObject(Member->getBase(), Self))
        return use(*Member, Object, IsMissed);
    if (auto *This = dyn_cast<CXXThisExpr>(Code))
      return escape(Self ?: This);
    // A lambda's capture of the pointer shows in its body.
    if (auto *Lambda = dyn_cast<LambdaExpr>(Code); Lambda && !Lambda->isGenericLambda()) {
      for (auto [Capture, Value] : llvm::zip(Lambda->captures(), Lambda->capture_inits()))
        if (Capture.getCaptureKind() != LCK_This)
          search(Value, Self, IsMissed);
      return search(Lambda->getBody(), Self, true);
    }
    if (const auto *Name = dyn_cast<DeclRefExpr>(Code); Name && !Self)
      if (const CXXRecordDecl *Class = Name->getType()->getAsCXXRecordDecl(); Class && Class->isLambda())
        useLambda(*Class);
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
