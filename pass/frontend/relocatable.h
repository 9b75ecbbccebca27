// Proves that no callee can tell an object from a copy of its bytes, if the caller then destroys the original.
//
// That holds if the constructors let no address of the object out, and the destructors do not look at the object.
// All files must agree, so only what is written in the class counts, and for a template only the template.
#pragma once

#include "clang.h"

namespace warpfold {

class Relocatable {
public:
  static bool holdsFor(const CXXRecordDecl *Class) {
    if (!Class)
      return true;
    Class = Class->getDefinition();
    return Class && llvm::all_of(Class->decls(), isHarmless) && llvm::all_of(Class->bases(), [](const auto &Base) {
             return holdsFor(Base.getType()->getAsCXXRecordDecl());
           });
  }

private:
  static bool isHarmless(const Decl *Member) {
    if (const auto *Field = dyn_cast<FieldDecl>(Member)) {
      const Expr *Initial = asWritten(Field)->getInClassInitializer();
      return holdsFor(Field->getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl()) &&
             (!Field->hasInClassInitializer() || (Initial && !usesThis(Initial, /*MayAccess=*/true)));
    }
    const FunctionDecl *Function = Member->getAsFunction();
    if (!isa_and_nonnull<CXXConstructorDecl, CXXDestructorDecl>(Function) || Function->isImplicit() ||
        Function->isDeleted() || Function->isDefaulted())
      return true;
    if (const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern())
      Function = Pattern;
    Function = Function->getFirstDecl();
    if (!Function->doesThisDeclarationHaveABody() || !Function->getBody())
      return Function->isDefaulted() || Function->isDeleted();
    const auto *Constructor = dyn_cast<CXXConstructorDecl>(Function);
    const auto LetsOut = [](const CXXCtorInitializer *Each) { return usesThis(Each->getInit(), /*MayAccess=*/true); };
    return !usesThis(Function->getBody(), Constructor) && !(Constructor && llvm::any_of(Constructor->inits(), LetsOut));
  }

  static const FieldDecl *asWritten(const FieldDecl *Field) {
    const CXXRecordDecl *Pattern = cast<CXXRecordDecl>(Field->getParent())->getTemplateInstantiationPattern();
    const FieldDecl *Written = Pattern ? Pattern->lookup(Field->getDeclName()).find_first<FieldDecl>() : nullptr;
    return Written ? Written : Field;
  }

  // With `MayAccess`, to read or assign a scalar member is no use.
  static bool usesThis(const Stmt *Code, bool MayAccess) {
    if (!Code)
      return false;
    if (isa<CXXThisExpr>(Code))
      return true;
    // In a template, these stand for a member of an implicit `this`.
    if (const auto *Member = dyn_cast<CXXDependentScopeMemberExpr>(Code); Member && Member->isImplicitAccess())
      return true;
    if (isa<UnresolvedMemberExpr, DependentScopeDeclRefExpr>(Code))
      return true;
    if (const auto *Cast = dyn_cast<ImplicitCastExpr>(Code))
      if (MayAccess && Cast->getCastKind() == CK_LValueToRValue && isOwnScalar(Cast->getSubExpr()))
        return false;
    return llvm::any_of(Code->children(), [&](const Stmt *Part) {
      // An assignment gives the member's address, unless it is a whole statement.
      const auto *Assignment = dyn_cast_or_null<BinaryOperator>(Part);
      const bool Assigns = MayAccess && isa<CompoundStmt>(Code) && Assignment && Assignment->isAssignmentOp() &&
                           isOwnScalar(Assignment->getLHS());
      return usesThis(Assigns ? Assignment->getRHS() : Part, MayAccess);
    });
  }

  static bool isOwnScalar(const Expr *Value) {
    const auto *Member = dyn_cast<MemberExpr>(Value->IgnoreParens());
    return Member && Member->getType()->isScalarType() && isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts());
  }
};

} // namespace warpfold
