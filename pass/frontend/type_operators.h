// Gives each `dynamic_cast` and `typeid` a stand-in that names its types, where clang would emit null pointers.
//
// pass/device/abi_types.h defines the functions that the stand-ins call.
#pragma once

#include "stand_ins.h"
#include "type_symbols.h"

namespace warpfold {

class TypeOperators : public RecursiveASTVisitor<TypeOperators> {
public:
  TypeOperators(TypeSymbols &Symbols, StandIns &Changes)
      : Symbols(Symbols), Context(Symbols.Context), Changes(Changes) {}

  // Clang announces neither implicit constructors nor what it reads from a precompiled header.
  void traverseAll() {
    IsAtEnd = true;
    TraverseDecl(Context.getTranslationUnitDecl());
  }

  bool shouldVisitImplicitCode() const { return true; }
  bool shouldVisitTemplateInstantiations() const { return IsAtEnd; }

  // An expression in a type is not run, and may be part of a mangled name.
  template <class... Ignored> bool TraverseType(Ignored...) { return true; }
  template <class... Ignored> bool TraverseTypeLoc(Ignored...) { return true; }

  bool TraverseDecl(Decl *Declaration) {
    if (!Declaration || Declaration->isInvalidDecl() || (Declaration->isTemplated() && !isa<TemplateDecl>(Declaration)))
      return true;
    const auto *Function = dyn_cast<FunctionDecl>(Declaration);
    return (Function && Function->doesThisDeclarationHaveABody() && !isNew(Function)) ||
           RecursiveASTVisitor::TraverseDecl(Declaration);
  }

  // Those of a generic lambda belong to a template, and still run.
  bool VisitLambdaExpr(LambdaExpr *Lambda) {
    return llvm::all_of(Lambda->capture_inits(), [&](Expr *Each) { return traverseOnce(Each); });
  }
  bool VisitCXXDefaultArgExpr(CXXDefaultArgExpr *Default) { return traverseOnce(Default->getExpr()); }
  bool VisitCXXDefaultInitExpr(CXXDefaultInitExpr *Default) { return traverseOnce(Default->getExpr()); }
  bool VisitInitListExpr(InitListExpr *List) { return traverseOnce(List->getArrayFiller()); }
  bool VisitDeclaratorDecl(DeclaratorDecl *Declared) {
    for (const ArrayType *Array = Declared->getType()->getAsArrayTypeUnsafe(); Array;
         Array = Array->getElementType()->getAsArrayTypeUnsafe())
      if (const auto *Variable = dyn_cast<VariableArrayType>(Array))
        traverseOnce(Variable->getSizeExpr());
    return true;
  }
  bool VisitDeclRefExpr(DeclRefExpr *Reference) { return visitUsed(Reference->getDecl()); }
  bool VisitMemberExpr(MemberExpr *Member) { return visitUsed(Member->getMemberDecl()); }

  bool VisitCXXDynamicCastExpr(CXXDynamicCastExpr *Cast) {
    if (Cast->getCastKind() == CK_Dynamic && !Cast->isInstantiationDependent() && isNew(Cast))
      Found.push_back(Cast);
    return true;
  }

  bool VisitCXXTypeidExpr(CXXTypeidExpr *Typeid) {
    if (!Typeid->isInstantiationDependent() && isNew(Typeid))
      Found.push_back(Typeid);
    return true;
  }

  // These three keep the values that clang has computed, and code is generated from those.
  bool VisitVarDecl(VarDecl *Variable) { return replaceIn(Variable->getEvaluatedValue()); }
  bool VisitMaterializeTemporaryExpr(MaterializeTemporaryExpr *Temporary) {
    const LifetimeExtendedTemporaryDecl *Kept = Temporary->getLifetimeExtendedTemporaryDecl();
    return !Kept || replaceIn(Kept->getValue());
  }
  bool VisitConstantExpr(ConstantExpr *Constant) {
    if (!Constant->hasAPValueResult() || Constant->getResultAPValueKind() == APValue::Int || !isNew(Constant))
      return true;
    APValue Other = Constant->getAPValueResult();
    bool Differs = false;
    forEachTypeid(Other, [&](APValue &Address) { Address = standIn(Address), Differs = true; });
    if (Differs)
      Changes.add([Constant, Other, &Context = Context]() mutable {
        APValue Next = std::exchange(Other, Constant->getAPValueResult());
        Constant->MoveIntoResult(Next, Context);
      });
    return true;
  }

  // After a traversal, which must not see a node change.
  void addStandIns() {
    for (Expr *Each : std::exchange(Found, {}))
      if (auto *Cast = dyn_cast<CXXDynamicCastExpr>(Each))
        Changes.add(*Cast, standIn(*Cast));
      else
        Changes.add(cast<CXXTypeidExpr>(*Each), standIn(cast<CXXTypeidExpr>(*Each)));
  }

private:
  TypeSymbols &Symbols;
  ASTContext &Context;
  StandIns &Changes;
  llvm::DenseSet<const void *> Seen;
  std::vector<Expr *> Found;
  bool IsAtEnd = false;

  bool isNew(const void *Node) { return Seen.insert(Node).second; }

  // The key is not the node's own address, which marks an operator as found.
  bool traverseOnce(Expr *Shared) {
    return !Shared || !isNew(reinterpret_cast<char *>(Shared) + alignof(Expr)) || TraverseStmt(Shared);
  }

  // A constant member of a class template's instance is not announced unless it is defined.
  bool visitUsed(ValueDecl *Used) {
    auto *Member = dyn_cast<VarDecl>(Used);
    if (!Member || !Member->isStaticDataMember() || !(Member = Member->getInitializingDeclaration()))
      return true;
    return replaceIn(Member->getEvaluatedValue()) && traverseOnce(Member->getInit());
  }

  Expr *addressOf(Expr *Object) const {
    return UnaryOperator::Create(Context, Object, UO_AddrOf, Context.getPointerType(Object->getType()), VK_PRValue,
                                 OK_Ordinary, Object->getExprLoc(), false, {});
  }

  // What `Pointer` points to, with the type and the value category of `Original`.
  Expr *objectAt(Expr *Pointer, const Expr &Original) const {
    const QualType Type = Original.getType();
    Expr *Object = UnaryOperator::Create(Context, Symbols.convert(Pointer, Context.getPointerType(Type)), UO_Deref,
                                         Type, VK_LValue, OK_Ordinary, Original.getExprLoc(), false, {});
    return Original.isXValue() ? ImplicitCastExpr::Create(Context, Type, CK_NoOp, Object, nullptr, VK_XValue, {})
                               : Object;
  }

  Expr *standIn(CXXDynamicCastExpr &Cast) {
    const SourceLocation At = Cast.getExprLoc();
    Expr *Pointer = Cast.isGLValue() ? addressOf(Cast.getSubExpr()) : Cast.getSubExpr();
    Expr *Object = Symbols.convert(Pointer, Context.VoidPtrTy);
    const QualType To = Cast.isGLValue() ? Cast.getType() : Cast.getType()->getPointeeType();
    if (To->isVoidType())
      return Symbols.convert(Symbols.call("__warpfold_cast_to_void", {Object}, At), Cast.getType());
    Expr *const Arguments[] = {Object, Symbols.address(Pointer->getType()->getPointeeType()), Symbols.address(To)};
    return Cast.isGLValue() ? objectAt(Symbols.call("__warpfold_cast_reference", Arguments, At), Cast)
                            : Symbols.convert(Symbols.call("__warpfold_cast_pointer", Arguments, At), Cast.getType());
  }

  Expr *standIn(CXXTypeidExpr &Typeid) {
    if (Typeid.isTypeOperand())
      return objectAt(Symbols.address(Typeid.getTypeOperand(Context)), Typeid);
    Expr *Operand = Typeid.getExprOperand();
    if (!Typeid.isPotentiallyEvaluated() ||
        (isa<DeclRefExpr>(Operand->IgnoreParenNoopCasts(Context)) && Typeid.isMostDerived(Context)))
      return objectAt(Symbols.address(Operand->getType()), Typeid);
    Expr *Object = Symbols.convert(addressOf(Operand), Context.VoidPtrTy);
    return objectAt(Symbols.call("__warpfold_type_of", {Object}, Typeid.getExprLoc()), Typeid);
  }

  APValue standIn(const APValue &Address) {
    const QualType Type(Address.getLValueBase().get<TypeInfoLValue>().getType(), 0);
    return APValue(Symbols.symbol(Type), Address.getLValueOffset(), APValue::NoLValuePath());
  }

  bool replaceIn(APValue *Value) {
    if (Value && !Value->isInt() && !Value->isAbsent() && isNew(Value))
      forEachTypeid(*Value, [&](APValue &Address) {
        Changes.add([&Address, Other = standIn(Address)]() mutable { Address.swap(Other); });
      });
    return true;
  }

  static void forEachTypeid(APValue &Value, llvm::function_ref<void(APValue &)> Visit) {
    if (Value.isLValue() && Value.getLValueBase().is<TypeInfoLValue>()) {
      Visit(Value);
    } else if (Value.isUnion()) {
      forEachTypeid(Value.getUnionValue(), Visit);
    } else if (Value.isStruct()) {
      for (unsigned At = 0; At < Value.getStructNumBases(); ++At)
        forEachTypeid(Value.getStructBase(At), Visit);
      for (unsigned At = 0; At < Value.getStructNumFields(); ++At)
        forEachTypeid(Value.getStructField(At), Visit);
    } else if (Value.isArray()) {
      for (unsigned At = 0; At < Value.getArrayInitializedElts(); ++At)
        forEachTypeid(Value.getArrayInitializedElt(At), Visit);
      if (Value.hasArrayFiller())
        forEachTypeid(Value.getArrayFiller(), Visit);
    }
  }
};

} // namespace warpfold
