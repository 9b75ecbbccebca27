// Lets array sections through whose length is known only at run time, or which are too large for a thread's stack.
//
// Clang is left with a copy of one element, for which it emits the loops that initialise, fold and destroy an array.
// The pass (src/openmp/sections.rs) learns the real bounds from a call, and finds the copies by an annotation:
//
//   reduction(+ : a[low:n])   becomes   reduction(+ : a[__warpfold_sections(FLAGS, &a[low], &a[low + n - 1]) + low])
//
// The call stands for 0. Nothing defines the function, so a site that the pass has not finished cannot be linked.
#pragma once

#include "../contract/contract.h"
#include "expressions.h"
#include "globals.h"

namespace warpfold {

class SectionRewriter : ExpressionBuilder {
public:
  explicit SectionRewriter(const Place &Here) : ExpressionBuilder(Here.Actions), Here(Here) {}

  void rewrite(OMPExecutableDirective &Directive, const Items &All) {
    At = Directive.getBeginLoc();
    Items Sections;
    SmallVector<Expr *> Bounds;
    for (const Item &Each : All) {
      const QualType Type = Each.variable()->getType();
      const bool IsGlobal =
          isUncapturedArray(Here, Directive, Each) || (Here.InTargetRegion && hasConstantAddress(Each));
      if (!Type->isVariablyModifiedType() && !IsGlobal &&
          (!Type->isArrayType() || Each.IsScanned || !isLarge(Context, Type)))
        continue;
      if (Each.IsForTasks) {
        // No task makes a copy, so its size does not matter.
        if (Type->isVariablyModifiedType())
          Each.setType(arrayOf(Each, 1));
        continue;
      }
      Expr *First = corner(Each.Original, false), *Last = corner(Each.Original, true);
      if (!First || !Last)
        return Here.refuse(Each.Original->getExprLoc(), "the bounds of this array section were not understood [WF161]");
      if (const auto Count = constantCount(First, Last); Count && !IsGlobal && !isLarge(Context, arrayOf(Each, *Count)))
        Each.setType(arrayOf(Each, *Count));
      else if (Each.IsScanned)
        Here.refuse(Each.Original->getExprLoc(), "a scan needs a constant number of elements [WF161]");
      else {
        Sections.push_back(Each);
        Bounds.append({addressOf(First), addressOf(Last)});
      }
    }
    if (Sections.empty())
      return;
    Bounds.insert(Bounds.begin(), number(flagsOf(Directive, Sections)));
    for (const Item &Each : Sections) {
      auto *First = cast<ArraySubscriptExpr>(corner(Each.Original, false));
      if (&Each == Sections.data())
        First->setRHS(arithmetic(announce(Bounds), BO_Add, First->getRHS()));
      // Clang crashes on an original whose address is a constant.
      else if (asGlobal(Each.whole()))
        First->setRHS(arithmetic(announce({}), BO_Add, First->getRHS()));
      if (isUncapturedArray(Here, Directive, Each))
        Privatiser::run(Here, Directive, Each);
      Each.Original = First;
      Each.setType(arrayOf(Each, 1));
      Each.variable()->addAttr(AnnotateAttr::CreateImplicit(Context, "warpfold.section", nullptr, 0));
    }
  }

private:
  const Place &Here;

  QualType arrayOf(const Item &Each, uint64_t Count) const {
    return Context.getConstantArrayType(Each.element(), llvm::APInt(64, Count), nullptr, ArraySizeModifier::Normal, 0);
  }

  // The first or the last element of a list item, as a new ordinary expression.
  Expr *corner(Expr *Part, bool IsLast) const {
    Expr *Found = withoutSections(Part, IsLast);
    while (Found && Found->getType()->isArrayType())
      Found = element(Found, IsLast ? lastIndex(Found, Found->getType()) : number(0));
    return Found;
  }

  // The elements from one corner to the other, if that is a constant above 0.
  std::optional<uint64_t> constantCount(const Expr *First, const Expr *Last) const {
    const int64_t Size = Context.getTypeSizeInChars(First->getType()).getQuantity();
    int64_t Bytes = 0;
    while (First != Last && isa<ArraySubscriptExpr>(First)) {
      const auto *Low = cast<ArraySubscriptExpr>(First), *High = cast<ArraySubscriptExpr>(Last);
      Expr::EvalResult From, To;
      if (!Low->getType()->isConstantSizeType() || !Low->getIdx()->EvaluateAsInt(From, Context) ||
          !High->getIdx()->EvaluateAsInt(To, Context))
        return std::nullopt;
      const int64_t Steps = To.Val.getInt().getExtValue() - From.Val.getInt().getExtValue();
      Bytes += Steps * Context.getTypeSizeInChars(Low->getType()).getQuantity();
      First = Low->getBase()->IgnoreParenImpCasts(), Last = High->getBase()->IgnoreParenImpCasts();
    }
    return Size > 0 && Bytes >= 0 ? std::optional<uint64_t>(Bytes / Size + 1) : std::nullopt;
  }

  Expr *announce(ArrayRef<Expr *> Arguments) const {
    return call("__warpfold_sections", Context.LongTy, {}, Arguments);
  }

  // What the IR does not show. contract/constants.def says what each flag means.
  static uint64_t flagsOf(const OMPExecutableDirective &Directive, const Items &Sections) {
    const OpenMPDirectiveKind Kind = Directive.getDirectiveKind();
    const bool IsLoop = isOpenMPLoopDirective(Kind);
    const auto *Schedule = Directive.getSingleClause<OMPScheduleClause>();
    const bool IsStatic = !Schedule || Schedule->getScheduleKind() == OMPC_SCHEDULE_static;
    const auto isAtomic = [](const Item &Each) {
      const auto *Assignment = dyn_cast<BinaryOperator>(Each.Combiner->IgnoreImplicit());
      const auto *Step = Assignment ? dyn_cast<BinaryOperator>(Assignment->getRHS()->IgnoreImplicit()) : nullptr;
      return Each.element()->isIntegerType() && Step && (Step->isAdditiveOp() || Step->isBitwiseOp()) &&
             !Each.variable()->getASTContext().isPromotableIntegerType(Each.element());
    };
    const auto flag = [](bool IsSet, uint64_t Flag) { return IsSet ? Flag : 0; };
    return flag(IsLoop && !Directive.hasClausesOfKind<OMPDistScheduleClause>(), contract::SECTIONS_ANY_TEAM) |
           flag(isOpenMPParallelDirective(Kind) || isOpenMPGenericLoopDirective(Kind), contract::SECTIONS_IN_THREADS) |
           flag(IsLoop && IsStatic && !Directive.hasClausesOfKind<OMPOrderedClause>(), contract::SECTIONS_IN_TURNS) |
           flag(Directive.hasClausesOfKind<OMPNumTeamsClause>(), contract::SECTIONS_TEAMS_COUNTED) |
           flag(llvm::all_of(Sections, std::mem_fn(&Item::isBuiltIn)), contract::SECTIONS_BUILT_IN) |
           flag(llvm::all_of(Sections, isAtomic), contract::SECTIONS_ATOMIC);
  }
};

// Clang refuses such sections because the target has no variable-length arrays.
inline void claimVariableLengthArrays(TargetInfo &Target) {
  struct Opened : TargetInfo {
    using TargetInfo::VLASupported;
  };
  Target.*&Opened::VLASupported = true;
}

// The target still has none.
inline void refuseVariableLengthArray(const Place &Here, const VarDecl &Variable) {
  if (Variable.getType()->isVariableArrayType() && !Variable.isImplicit())
    Here.refuse(Variable.getLocation(), "variable length arrays are not supported for the current target");
}

} // namespace warpfold
