// Describes a `target update` section that may have gaps to host/strided.cpp, which then moves its pieces.
//
// Clang ignores most strides, and misplaces a section that has part of each row.
#pragma once

#include "../contract/contract.h"
#include "expressions.h"
#include "maps.h"

namespace warpfold {

class StridedUpdates : ExpressionBuilder {
public:
  explicit StridedUpdates(const Place &Here) : ExpressionBuilder(Here.Actions) {}

  template <class Clause> void rewrite(const OMPExecutableDirective &Update) {
    for (const Clause *Each : Update.getClausesOfKind<Clause>())
      for (const auto &[Variable, Path, Mapper] : Each->component_lists()) {
        Expr *const Item = Path[0].getAssociatedExpression();
        At = Item->getExprLoc();
        const Sections All = sectionsOf(Item);
        if (Mapper ? llvm::none_of(All, [&](ArraySectionExpr *Section) { return isStrided(*Section); })
                   : !mayHaveGaps(All))
          continue;
        Expr *const Description = Mapper ? nullptr : describe(All);
        if (!Description)
          return Place{Actions}.refuse(At,
                                       "clang moves the wrong elements of this section; update them in a loop [WF160]");
        replace(Path, *Description);
      }
  }

private:
  // The outermost dimension is the first.
  using Sections = SmallVector<ArraySectionExpr *>;

  static Sections sectionsOf(Expr *Item) {
    Sections All;
    while (auto *Section = dyn_cast<ArraySectionExpr>(Item->IgnoreParenImpCasts()))
      All.insert(All.begin(), Section), Item = Section->getBase();
    return All;
  }

  bool equals(const Expr *Number, int64_t Value) const {
    const auto Known = Number->getIntegerConstantExpr(Context);
    return Known && *Known == Value;
  }

  bool isStrided(const ArraySectionExpr &Section) const {
    return Section.getStride() && !equals(Section.getStride(), 1);
  }

  // A subscript after a section is a section with no colon.
  static bool isOneElement(const ArraySectionExpr &Section) { return Section.getColonLocFirst().isInvalid(); }

  bool isWhole(const ArraySectionExpr &Section) const {
    const auto *Array = Context.getAsConstantArrayType(ArraySectionExpr::getBaseOriginalType(Section.getBase()));
    return !isOneElement(Section) && (!Section.getLowerBound() || equals(Section.getLowerBound(), 0)) &&
           (!Section.getLength() || (Array && equals(Section.getLength(), Array->getSize().getSExtValue())));
  }

  bool mayHaveGaps(const Sections &All) const {
    return llvm::any_of(
        All, [&](ArraySectionExpr *Each) { return isStrided(*Each) || (Each != All[0] && !isWhole(*Each)); });
  }

  Expr *lower(ArraySectionExpr &Section) const { return Section.getLowerBound() ?: number(0); }
  Expr *stride(ArraySectionExpr &Section) const { return Section.getStride() ?: number(1); }

  Expr *length(ArraySectionExpr &Section) const {
    if (Section.getLength() || isOneElement(Section))
      return asLong(Section.getLength() ?: number(1));
    Expr *const Last =
        lastIndex(withoutSections(Section.getBase(), false), ArraySectionExpr::getBaseOriginalType(Section.getBase()));
    return Last ? arithmetic(arithmetic(arithmetic(Last, BO_Sub, lower(Section)), BO_Add, stride(Section)), BO_Div,
                             stride(Section))
                : nullptr;
  }

  // The arguments are the number of dimensions, the first element and its size, and then for each dimension its length,
  // its stride and the size of what it indexes.
  Expr *describe(const Sections &All) const {
    Expr *const First = withoutSections(All.back(), false);
    if (!First)
      return nullptr;
    SmallVector<Expr *> Arguments{number(All.size()), addressOf(First), sizeOf(First)};
    for (ArraySectionExpr *Section : All)
      Arguments.append({length(*Section), asLong(stride(*Section)), sizeOf(withoutSections(Section, false))});
    if (llvm::is_contained(Arguments, nullptr))
      return nullptr;
    return call("__warpfold_describe_v1", Context.getPointerType(Context.CharTy), {Context.LongTy}, Arguments);
  }

  // The entry's base becomes a number that is no address, and it has no bytes. A path cannot get shorter, but clang
  // makes nothing of a step that is a character.
  void replace(MapPathRef Path, Expr &Description) const {
    const QualType Pointer = Description.getType();
    Expr *const Marker = ImplicitCastExpr::Create(Context, Pointer, CK_IntegralToPointer,
                                                  number(contract::STRIDED_BASE), nullptr, VK_PRValue, {});
    Expr *const Root =
        UnaryOperator::Create(Context, Marker, UO_Deref, Context.CharTy, VK_LValue, OK_Ordinary, At, false, {});
    auto *Name = VarDecl::Create(Context, Context.getTranslationUnitDecl(), At, At, &Context.Idents.get("section"),
                                 Context.CharTy, nullptr, SC_Extern);
    auto *Steps = const_cast<MapStep *>(Path.begin());
    std::fill_n(Steps, Path.size(), MapStep(Root, Name, false));
    Steps[0] = MapStep(OMPArrayShapingExpr::Create(Context, Context.OMPArrayShapingTy, &Description, At, At, number(0),
                                                   SourceRange(At)),
                       nullptr, false);
  }
};

} // namespace warpfold
