// Tells the passes which loops within a distributed loop are `loop` constructs, whose iterations may run concurrently.
//
// Clang emits them like any serial loop. The counter gets the annotation "warpfold.loop", and each private copy that
// and its operator, as in "warpfold.loop.fadd". src/openmp/inner_loop.rs reads them. A copy that gets none keeps its
// loop in one thread.
#pragma once

#include "items.h"

#include "clang/Lex/Lexer.h"

namespace warpfold {

// Some releases drop the clause from the tree, and others add one. Whether it is there only matters for speed.
inline bool hasBindClause(const Place &Here, const OMPExecutableDirective &Loop) {
  const SourceManager &Sources = Here.context().getSourceManager();
  const auto Spelling = CharSourceRange::getCharRange(Sources.getSpellingLoc(Loop.getBeginLoc()),
                                                      Sources.getSpellingLoc(Loop.getEndLoc()));
  const auto *Bind = Loop.getSingleClause<OMPBindClause>();
  return (Bind && (!Bind->isImplicit() || Bind->getBindKind() != OMPC_BIND_thread)) ||
         Lexer::getSourceText(Spelling, Sources, Here.context().getLangOpts()).contains("bind");
}

// Empty unless the operator is built in, and the item is one number.
inline std::string operatorName(const OMPReductionClause &Clause, const Item &Each) {
  const QualType Type = Each.variable()->getType();
  const bool IsFloat = Type->isRealFloatingType();
  if (!Each.isBuiltIn() || !(IsFloat || Type->isIntegerType()) || Type->isBitIntType())
    return "";
  const DeclarationName Name = Clause.getNameInfo().getName();
  if (Name.isIdentifier())
    return (IsFloat ? "f" : Type->isSignedIntegerType() ? "s" : "u") + Name.getAsString();
  switch (Name.getCXXOverloadedOperator()) {
  case OO_Plus:
  case OO_Minus:
    return IsFloat ? "fadd" : Type->isBooleanType() ? "any" : "add";
  case OO_Star:
    return IsFloat ? "fmul" : "mul";
  case OO_Amp:
    return "and";
  case OO_Pipe:
    return "or";
  case OO_Caret:
    return "xor";
  case OO_AmpAmp:
    return IsFloat ? "" : "all";
  case OO_PipePipe:
    return IsFloat ? "" : "any";
  default:
    return "";
  }
}

inline void markInnerLoop(const Place &Here, OMPExecutableDirective &Directive, OpenMPDirectiveKind Parent) {
  const bool IsDistributed = isOpenMPDistributeDirective(Parent) || isOpenMPGenericLoopDirective(Parent);
  if (!IsDistributed || !isGenericLoop(Directive) || hasBindClause(Here, Directive))
    return;
  auto &Loop = cast<OMPLoopDirective>(Directive);
  auto *const Counter = dyn_cast_or_null<DeclRefExpr>(Loop.getIterationVariable());
  // LLVM unrolls such a loop, and one thread then has all its loads in flight.
  constexpr unsigned FewIterations = 8;
  if (Expr::EvalResult Last; !Counter || (Loop.getLastIteration()->EvaluateAsInt(Last, Here.context()) &&
                                          Last.Val.getInt().ult(FewIterations)))
    return;

  const auto annotate = [&](ValueDecl *Variable, const std::string &Suffix) {
    Variable->addAttr(AnnotateAttr::CreateImplicit(Here.context(), "warpfold.loop" + Suffix, nullptr, 0));
  };
  annotate(Counter->getDecl(), "");
  for (OMPClause *Clause : Loop.clauses())
    if (auto *Reduction = dyn_cast_or_null<OMPReductionClause>(Clause)) {
      Items Own;
      addItems(Own, *Reduction, false);
      for (const Item &Each : Own)
        if (const std::string Name = operatorName(*Reduction, Each); !Name.empty())
          annotate(Each.variable(), "." + Name);
    }
}

} // namespace warpfold
