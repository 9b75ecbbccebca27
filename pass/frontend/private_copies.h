// Repairs what clang's code generator would do to the private copies of a reduction.
#pragma once

#include "items.h"

namespace warpfold {

// With no `initializer` clause a copy starts like a static variable: zeroed, and then constructed.
inline void zeroBeforeConstructing(const Item &Each) {
  Expr *Initial = Each.variable()->getInit();
  if (auto *Construction = dyn_cast_or_null<CXXConstructExpr>(Initial ? Initial->IgnoreImplicit() : nullptr))
    Construction->setRequiresZeroInitialization(true);
}

// Clang gives `min` and `max` the limits of a _BitInt's storage, whose upper bits are then cut off.
inline void narrowIdentity(const Place &Here, const Item &Each) {
  Expr *Initial = Each.variable()->getInit();
  const auto *Limit = dyn_cast_or_null<IntegerLiteral>(Initial ? Initial->IgnoreImplicit() : nullptr);
  if (!Limit || !Each.isBuiltIn() || !Each.element()->isBitIntType() || !Each.element()->isSignedIntegerType())
    return;
  const unsigned Bits = Here.context().getIntWidth(Each.element());
  if (const llvm::APInt Wide = Limit->getValue(); Wide.isMinSignedValue() || Wide.isMaxSignedValue())
    Each.variable()->setInit(IntegerLiteral::Create(
        Here.context(), Wide.isNegative() ? llvm::APInt::getSignedMinValue(Bits) : llvm::APInt::getSignedMaxValue(Bits),
        Each.element(), Limit->getLocation()));
}

// The host combines with an atomic operation if it sees an assignment, and for an array of bool that is invalid IR.
inline void combineUnderLock(const Place &Here, const Item &Each) {
  if (Each.variable()->getType()->isArrayType() && Each.element()->isBooleanType() &&
      isa<BinaryOperator>(Each.Combiner))
    Each.Combiner =
        new (Here.context()) ParenExpr(Each.Combiner->getBeginLoc(), Each.Combiner->getEndLoc(), Each.Combiner);
}

// Clang gives a copy the storage of the variable that it stands for, if that function has the runtime allocate it. That
// is too small when the variable is a pointer to the item. In a construct that is not outlined, it is the original.
inline void giveOwnStorage(const OMPExecutableDirective &Directive, const Item &Each) {
  SmallVector<OpenMPDirectiveKind> Regions;
  getOpenMPCaptureRegions(Regions, Directive.getDirectiveKind());
  if (Regions.back() == OMPD_unknown || Item::baseOf(Each.Original->IgnoreParens()))
    Each.variable()->dropAttr<OMPReferencedVarAttr>();
}

// The assertion accepts this attribute. The class is complete, so how it is passed has been decided.
inline void satisfyCopyAssertion(const Place &Here, const Item &Each) {
  if (CXXRecordDecl *Class = Each.element()->getAsCXXRecordDecl(); Class && !Class->hasAttr<TrivialABIAttr>())
    Class->addAttr(TrivialABIAttr::CreateImplicit(Here.context()));
}

// The construct's code reaches a copy through the name of the whole variable, which can only lead to one.
inline void refuseTwoPartsOfOneArray(const Place &Here, const Items &All) {
  llvm::SmallPtrSet<const ValueDecl *, 4> Seen;
  for (const Item &Each : All)
    if (!Each.IsForTasks && Each.whole() && !Seen.insert(Each.whole()).second)
      Here.refuse(Each.Original->getExprLoc(),
                  "clang cannot reduce two parts of one array in one construct; reduce one section that covers both, "
                  "or separate variables [WF160]");
}

// Clang stands in for each pointer on the way to the item with a single one, so only index 0 finds it.
inline void refusePointerOnTheWay(const Place &Here, const Item &Each) {
  const Expr *Base = Item::baseOf(Each.Original->IgnoreParens());
  for (const Expr *Part = Base; Part && Item::baseOf(Part = Part->IgnoreParenImpCasts()); Part = Item::baseOf(Part)) {
    const auto *Section = dyn_cast<ArraySectionExpr>(Part);
    const Expr *Index = Section ? Section->getLowerBound() : cast<ArraySubscriptExpr>(Part)->getIdx();
    const auto Value = Index ? Index->getIntegerConstantExpr(Here.context()) : llvm::APSInt::get(0);
    const Expr *Length = Section ? Section->getLength() : nullptr;
    const auto Count = Length ? Length->getIntegerConstantExpr(Here.context()) : llvm::APSInt::get(1);
    if (ArraySectionExpr::getBaseOriginalType(Part)->isPointerType() && !(Value && *Value == 0 && Count && *Count == 1))
      return Here.refuse(Part->getExprLoc(), "clang cannot reduce what an element of an array points to; copy that "
                                             "pointer to a variable, and reduce a section of it [WF160]");
  }
}

} // namespace warpfold
