// Repairs the initializer of a declared reduction. The item gets a declaration of its own, so other code is not
// affected.
#pragma once

#include "items.h"

namespace warpfold {

class DeclaredReduction {
public:
  DeclaredReduction(const Place &Here, const Item &Each)
      : Actions(Here.Actions), Context(Here.context()), Each(Each), Call(dyn_cast<CallExpr>(Each.Combiner)) {
    auto *Callee = Call ? dyn_cast<OpaqueValueExpr>(Call->getCallee()) : nullptr;
    auto *Name = Callee ? dyn_cast<DeclRefExpr>(Callee->getSourceExpr()->IgnoreImpCasts()) : nullptr;
    Written = Name ? dyn_cast<OMPDeclareReductionDecl>(Name->getDecl()) : nullptr;
  }

  // With no initializer, clang crashes on a task reduction over an array: it walks the original beside the copy, but
  // has not been given the original.
  void spellOutDefault() const {
    if (!Each.ServesTasks || !Written || Written->getInitializer() || !Each.variable()->getType()->isArrayType())
      return;
    OMPDeclareReductionDecl *const Own = redeclare();
    VarDecl *const Copy = variable(*Own, Each.element());
    Expr *const Default = Each.variable()->getInit();
    Copy->setInit(Default ? Default : new (Context) ImplicitValueInitExpr(Each.element()));
    Each.variable()->setInit(nullptr);
    Own->setInitializerData(nameOf(variable(*Own, Each.element())), nameOf(Copy));
    Own->setInitializer(Copy->getInit(), DirectInitializer);
  }

  // For `initializer(f(&omp_priv))` clang runs no constructor, although it runs the destructor. Programs that were
  // written for that have `f` construct the object, or fill in one whose constructor could not run on the device.
  void constructBeforeCalling() const {
    if (!Written || !Written->getInitializer() || Written->getInitializerKind() != CallInitializer)
      return;
    CXXRecordDecl *const Class = Written->getType()->getAsCXXRecordDecl();
    CXXConstructorDecl *const Default =
        Class && Class->hasNonTrivialDefaultConstructor() ? Actions.LookupDefaultConstructor(Class) : nullptr;
    Visited InInitializer, InConstructor;
    if (!Default || Default->isDeleted() || Default->getAccess() != AS_public || mayNotInstantiate(*Default) ||
        constructs(Written->getInitializer(), *Class, InInitializer) || !suitsDevice(*Default, InConstructor))
      return;
    VarDecl *const Model = variable(*Written, Written->getType());
    Actions.ActOnUninitializedDecl(Model);
    auto *Construction =
        dyn_cast_or_null<CXXConstructExpr>(Model->hasInit() ? Model->getInit()->IgnoreImplicit() : nullptr);
    if (!Construction)
      return;
    const SourceLocation At = Written->getLocation();
    Expr *const Constructor =
        MemberExpr::CreateImplicit(Context, Written->getInitPriv(), false, Construction->getConstructor(),
                                   Context.BoundMemberTy, VK_PRValue, OK_Ordinary);
    Expr *const First =
        CXXMemberCallExpr::Create(Context, Constructor, {Construction->getArgs(), Construction->getNumArgs()},
                                  Context.VoidTy, VK_PRValue, At, {});
    Stmt *const Steps[] = {First, Written->getInitializer(), new (Context) CompoundStmt(At)};
    OMPDeclareReductionDecl *const Own = redeclare();
    Own->setInitializerData(Written->getInitOrig(), Written->getInitPriv());
    Own->setInitializer(new (Context)
                            StmtExpr(CompoundStmt::Create(Context, Steps, {}, At, At), Context.VoidTy, At, At, 0),
                        CallInitializer);
  }

private:
  using Visited = llvm::SmallPtrSet<const Decl *, 8>;

  Sema &Actions;
  ASTContext &Context;
  const Item &Each;
  CallExpr *const Call;
  OMPDeclareReductionDecl *Written;

  DeclRefExpr *nameOf(ValueDecl *Declaration) const {
    return DeclRefExpr::Create(Context, {}, {}, Declaration, false, Written->getLocation(), Declaration->getType(),
                               VK_LValue);
  }

  VarDecl *variable(OMPDeclareReductionDecl &Owner, QualType Type) const {
    return VarDecl::Create(Context, &Owner, Owner.getLocation(), Owner.getLocation(), nullptr, Type, nullptr, SC_None);
  }

  OMPDeclareReductionDecl *redeclare() const {
    const SourceLocation At = Written->getLocation();
    auto *Own = OMPDeclareReductionDecl::Create(Context, Written->getDeclContext(), At, Written->getDeclName(),
                                                Written->getType(), nullptr);
    Own->setCombiner(Written->getCombiner());
    Own->setCombinerData(Written->getCombinerIn(), Written->getCombinerOut());
    Call->setCallee(new (Context)
                        OpaqueValueExpr(At, Call->getCallee()->getType(), VK_PRValue, OK_Ordinary, nameOf(Own)));
    return Own;
  }

  static bool mayNotInstantiate(const FunctionDecl &Function) {
    return Function.isImplicitlyInstantiable() && Function.isUserProvided() && !Function.isUsed();
  }

  // Whether a function names no variable and calls no function that the device may lack.
  static bool suitsDevice(const FunctionDecl &Function, Visited &Seen) {
    const FunctionDecl *Pattern = Function.getTemplateInstantiationPattern();
    const FunctionDecl *Definition =
        Function.getDefinition() || !Pattern ? Function.getDefinition() : Pattern->getDefinition();
    if (!Seen.insert(&Function).second || (!Definition && Function.isDefaulted()))
      return true;
    if (!Definition)
      return Function.getBuiltinID() || OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(&Function);
    const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition);
    return suitsDevice(Definition->getBody(), Seen) &&
           (!Constructor || llvm::all_of(Constructor->inits(), [&](const CXXCtorInitializer *Each) {
             return suitsDevice(Each->getInit(), Seen);
           }));
  }

  static bool suitsDevice(const Stmt *Code, Visited &Seen) {
    if (const auto *Default = dyn_cast_or_null<CXXDefaultInitExpr>(Code))
      return suitsDevice(Default->getExpr(), Seen);
    const auto *Construction = dyn_cast_or_null<CXXConstructExpr>(Code);
    const auto *Member = dyn_cast_or_null<MemberExpr>(Code);
    const ValueDecl *Named = Construction ? Construction->getConstructor()
                             : Member     ? Member->getMemberDecl()
                                          : named(Code);
    if (const auto *Function = dyn_cast_or_null<FunctionDecl>(Named); Function && !suitsDevice(*Function, Seen))
      return false;
    if (const auto *Variable = dyn_cast_or_null<VarDecl>(Named); Variable && Variable->hasGlobalStorage())
      return Variable->getType().isConstQualified() || OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(Variable);
    return !Code || llvm::all_of(Code->children(), [&](const Stmt *Child) { return suitsDevice(Child, Seen); });
  }

  // Whether the code, or any that it calls, has a placement `new` that may be of the class. A template may have no
  // instance yet, so its pattern counts if the call passes it the class.
  static bool constructs(const Stmt *Code, const CXXRecordDecl &Class, Visited &Seen) {
    const auto isClass = [&](QualType Type) { return declaresSameEntity(Type->getAsCXXRecordDecl(), &Class); };
    if (const auto *New = dyn_cast_or_null<CXXNewExpr>(Code); New && New->getNumPlacementArgs() > 0)
      return isClass(New->getAllocatedType()) || New->getAllocatedType()->isDependentType();
    const auto *Call = dyn_cast_or_null<CallExpr>(Code);
    if (const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr; Callee && Seen.insert(Callee).second) {
      const FunctionDecl *Pattern = Callee->getTemplateInstantiationPattern();
      const bool GetsClass = llvm::any_of(Call->arguments(), [&](const Expr *Argument) {
        return isClass(Argument->getType()->isPointerType() ? Argument->getType()->getPointeeType()
                                                            : Argument->getType());
      });
      if (constructs(Callee->hasBody() || !Pattern || !GetsClass ? Callee->getBody() : Pattern->getBody(), Class, Seen))
        return true;
    }
    return Code && llvm::any_of(Code->children(), [&](const Stmt *Child) { return constructs(Child, Class, Seen); });
  }
};

} // namespace warpfold
