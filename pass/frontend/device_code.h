// Has clang emit functions that no device code of the file names, where that cannot fail the compile.
#pragma once

#include "declarations.h"

#include "llvm/ADT/SetVector.h"

namespace warpfold {

inline OMPDeclareTargetDeclAttr *targetDeclaration(const FunctionDecl &Function) {
  const auto Found = OMPDeclareTargetDeclAttr::getActiveAttr(&Function);
  return Found && (*Found)->getDevType() != OMPDeclareTargetDeclAttr::DT_Host ? *Found : nullptr;
}

// Stock clang never compiles an inline function that is not used, so a right program may have anything in one. This
// finds what would stop the front end. The passes deal with what would stop the back end or the link.
class DeviceCode {
public:
  explicit DeviceCode(Sema &Actions) : Actions(Actions), Context(Actions.getASTContext()) {}

  // Whether the device can compile a function, with all that it leads to.
  bool compiles(const FunctionDecl &Root) {
    Pending.clear();
    add(&Root);
    for (size_t Next = 0; Next < Pending.size(); Next++)
      if (!compilesAlone(*Pending[Next]))
        return false;
    Accepted.insert(Pending.begin(), Pending.end());
    return true;
  }

private:
  Sema &Actions;
  ASTContext &Context;
  llvm::SetVector<const FunctionDecl *> Pending;
  llvm::DenseSet<const FunctionDecl *> Accepted;

  void add(const FunctionDecl *Function) {
    if (const FunctionDecl * Defined; Function && Function->hasBody(Defined) && !Accepted.contains(Defined))
      Pending.insert(Defined);
  }

  void addDestructor(QualType Type) {
    if (const CXXRecordDecl *Class = Context.getBaseElementType(Type)->getAsCXXRecordDecl())
      add(Class->hasDefinition() ? Class->getDestructor() : nullptr);
  }

  // A constructor or destructor brings its class's vtable along.
  void addParts(const CXXRecordDecl &Class) {
    for (const FieldDecl *Field : Class.fields())
      addDestructor(Field->getType());
    for (const CXXMethodDecl *Method : Class.methods())
      add(Method->isVirtual() ? Method : nullptr);
    for (const CXXBaseSpecifier &Base : Class.bases())
      addDestructor(Base.getType()), addParts(*Base.getType()->getAsCXXRecordDecl());
  }

  bool hasError(const FunctionDecl &Function) const {
    const auto Found = Actions.DeviceDeferredDiags.find(const_cast<FunctionDecl *>(&Function));
    const auto isError = [&](const PartialDiagnosticAt &Each) {
      const unsigned Id = Each.second.getDiagID();
      return Id >= diag::DIAG_UPPER_LIMIT || Actions.getDiagnostics().getDiagnosticIDs()->isDefaultMappingAsError(Id);
    };
    return Found != Actions.DeviceDeferredDiags.end() && llvm::any_of(Found->second, isError);
  }

  bool compilesAlone(const FunctionDecl &Function) {
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(Function))
      addParts(*cast<CXXMethodDecl>(Function).getParent());
    if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(&Function))
      add(Destructor->getOperatorDelete());
    const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function);
    const auto initialises = [&](const CXXCtorInitializer *Each) { return compiles(Each->getInit()); };
    return !hasError(Function) && !Function.hasAttr<TargetAttr>() && compiles(Function.getBody()) &&
           (!Constructor || llvm::all_of(Constructor->inits(), initialises));
  }

  bool mayName(const ValueDecl *Named) {
    const auto *Function = dyn_cast<FunctionDecl>(Named);
    add(Function);
    return !Function || !Context.BuiltinInfo.isAuxBuiltinID(Function->getBuiltinID());
  }

  bool compiles(const Stmt *Statement) {
    if (!Statement)
      return true;
    if (const auto *Value = dyn_cast<Expr>(Statement); Value && Value->isPRValue() && !Value->getType().isNull())
      addDestructor(Value->getType());
    if (const auto *List = dyn_cast<InitListExpr>(Statement); List && !compiles(List->getArrayFiller()))
      return false;
    if (const auto *Reference = dyn_cast<DeclRefExpr>(Statement))
      return mayName(Reference->getDecl());
    if (const auto *Member = dyn_cast<MemberExpr>(Statement); Member && !mayName(Member->getMemberDecl()))
      return false;
    if (const auto *Construction = dyn_cast<CXXConstructExpr>(Statement))
      add(Construction->getConstructor());
    if (const auto *Construction = dyn_cast<CXXInheritedCtorInitExpr>(Statement))
      add(Construction->getConstructor());
    if (const auto *New = dyn_cast<CXXNewExpr>(Statement))
      add(New->getOperatorNew());
    if (const auto *Delete = dyn_cast<CXXDeleteExpr>(Statement))
      add(Delete->getOperatorDelete()), addDestructor(Delete->getDestroyedType());
    if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(Statement))
      return compiles(Default->getExpr());
    if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(Statement))
      return compiles(Default->getExpr());
    if (const auto *Captured = dyn_cast<CapturedStmt>(Statement))
      return compiles(Captured->getCapturedStmt());
    if (const auto *Directive = dyn_cast<OMPExecutableDirective>(Statement))
      if (const OpenMPDirectiveKind Kind = Directive->getDirectiveKind();
          isOpenMPTargetExecutionDirective(Kind) || isOpenMPTargetDataManagementDirective(Kind))
        return false;
    return llvm::all_of(Statement->children(), [&](auto *Each) { return compiles(Each); });
  }
};

} // namespace warpfold
