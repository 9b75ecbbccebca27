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
class DeviceCode : public RecursiveASTVisitor<DeviceCode> {
public:
  explicit DeviceCode(Sema &Actions) : Actions(Actions), Context(Actions.getASTContext()) {}

  // Whether the device can compile a function, with all that it leads to.
  bool compiles(const FunctionDecl &Root) {
    Pending.clear();
    add(&Root);
    for (size_t Next = 0; Next < Pending.size(); Next++)
      if (!TraverseDecl(const_cast<Decl *>(Pending[Next])))
        return false;
    Accepted.insert(Pending.begin(), Pending.end());
    return true;
  }

  bool shouldVisitImplicitCode() const { return true; }

  bool VisitFunctionDecl(FunctionDecl *Function) {
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(Function) && !Function->isTemplated())
      addParts(*cast<CXXMethodDecl>(Function)->getParent());
    if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(Function))
      add(Destructor->getOperatorDelete());
    return !hasError(*Function) && !Function->hasAttr<TargetAttr>();
  }

  bool VisitVarDecl(VarDecl *Variable) {
    if (const auto *Cleanup = Variable->getAttr<CleanupAttr>())
      add(Cleanup->getFunctionDecl());
    return true;
  }

  bool VisitExpr(Expr *Value) {
    if (Value->isPRValue() && !Value->getType().isNull() && !Value->isTypeDependent())
      addDestructor(Value->getType());
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *Reference) {
    add(Reference->getDecl());
    const auto *Function = dyn_cast<FunctionDecl>(Reference->getDecl());
    const unsigned Builtin = Function ? Function->getBuiltinID() : 0;
    return !Builtin || !(Context.BuiltinInfo.isAuxBuiltinID(Builtin) || Function->getName().contains("__builtin_cpu_"));
  }

  bool VisitMemberExpr(MemberExpr *Member) { return add(Member->getMemberDecl()), true; }
  bool VisitCXXConstructExpr(CXXConstructExpr *Call) { return add(Call->getConstructor()), true; }
  bool VisitCXXInheritedCtorInitExpr(CXXInheritedCtorInitExpr *Call) { return add(Call->getConstructor()), true; }
  bool VisitCXXNewExpr(CXXNewExpr *New) { return add(New->getOperatorNew()), true; }
  bool VisitCXXDefaultArgExpr(CXXDefaultArgExpr *Default) { return TraverseStmt(Default->getExpr()); }
  bool VisitCXXDefaultInitExpr(CXXDefaultInitExpr *Default) { return TraverseStmt(Default->getExpr()); }
  bool VisitInitListExpr(InitListExpr *List) { return TraverseStmt(List->getArrayFiller()); }
  // A declared reduction is called through one.
  bool VisitOpaqueValueExpr(OpaqueValueExpr *Value) {
    const auto *Reference = dyn_cast_or_null<DeclRefExpr>(Value->getSourceExpr());
    return add(Reference ? Reference->getDecl() : nullptr), true;
  }

  bool VisitCXXDeleteExpr(CXXDeleteExpr *Delete) {
    if (!Delete->getArgument()->isTypeDependent())
      add(Delete->getOperatorDelete()), addDestructor(Delete->getDestroyedType());
    return true;
  }

  bool VisitOMPExecutableDirective(OMPExecutableDirective *Directive) {
    const OpenMPDirectiveKind Kind = Directive->getDirectiveKind();
    return !isOpenMPTargetExecutionDirective(Kind) && !isOpenMPTargetDataManagementDirective(Kind);
  }

private:
  Sema &Actions;
  ASTContext &Context;
  llvm::SetVector<const Decl *> Pending;
  llvm::DenseSet<const Decl *> Accepted;

  void add(const ValueDecl *Named) {
    const Decl *Defined = dyn_cast_or_null<OMPDeclareReductionDecl>(Named);
    if (const auto *Function = dyn_cast_or_null<FunctionDecl>(Named))
      Defined = Function->getDefinition();
    // Clang may fold a table of functions into the code. It declares a private copy nowhere else.
    if (const auto *Variable = dyn_cast_or_null<VarDecl>(Named);
        Variable && (Variable->getType().isConstant(Context) || Variable->isImplicit()))
      Defined = Variable->getInitializingDeclaration();
    if (Defined && !Accepted.contains(Defined))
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
};

} // namespace warpfold
