// The list items of a directive's reduction clauses, and the code around the directive.
#pragma once

#include "clang.h"

namespace warpfold {

// Where a statement or a declaration is.
struct Place {
  Sema &Actions;
  FunctionDecl *Function = nullptr;
  bool InTargetRegion = false;

  ASTContext &context() const { return Actions.getASTContext(); }

  // An error, if the code is compiled for the device. For a function that may not be, clang keeps it until it knows.
  void refuse(SourceLocation At, StringRef Message) const {
    const unsigned Id = Actions.getDiagnostics().getCustomDiagID(DiagnosticsEngine::Error, "%0");
    if (InTargetRegion || !Function)
      Actions.getDiagnostics().Report(At, Id) << Message;
    else
      Actions.targetDiag(At, Id, Function) << Message;
  }
};

// The variable that a list item names.
inline const ValueDecl *named(const Stmt *Item) {
  const auto *Reference = dyn_cast_or_null<DeclRefExpr>(Item);
  return Reference ? Reference->getDecl() : nullptr;
}

// Whether the program names the variable in a clause of this kind.
template <class Clause> bool lists(const OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  return llvm::any_of(Directive.getClausesOfKind<Clause>(), [&](const Clause *Each) {
    return !Each->isImplicit() &&
           llvm::any_of(Each->children(), [&](const Stmt *Item) { return declaresSameEntity(named(Item), Variable); });
  });
}

// A private array of such a type goes in an arena, and not on the stack.
inline bool isLarge(const ASTContext &Context, QualType Type) {
  return Context.getTypeSizeInChars(Type).getQuantity() > 64 << 10;
}

// The references lead into the clause.
struct Item {
  Expr *&Original;
  Expr *&Combiner;
  DeclRefExpr *Private;
  // Only tasks reduce it, so clang makes no copy for a thread or a team.
  bool IsForTasks;
  // The same, or its clause has the `task` modifier.
  bool ServesTasks;
  bool IsScanned;

  VarDecl *variable() const { return cast<VarDecl>(Private->getDecl()); }
  QualType element() const { return variable()->getASTContext().getBaseElementType(variable()->getType()); }
  bool isBuiltIn() const { return element()->isScalarType() && !isa<CallExpr>(Combiner); }

  void setType(QualType Type) const {
    variable()->setType(Type);
    Private->setType(Type);
  }

  // The variable that the item is, or is a part of.
  const ValueDecl *whole() const { return reference() ? reference()->getDecl() : nullptr; }

  const DeclRefExpr *reference() const {
    const Expr *Part = Original->IgnoreParenImpCasts();
    while (const Expr *Base = baseOf(Part))
      Part = Base->IgnoreParenImpCasts();
    return dyn_cast<DeclRefExpr>(Part);
  }

  static const Expr *baseOf(const Expr *Part) {
    if (const auto *Section = dyn_cast<ArraySectionExpr>(Part))
      return Section->getBase();
    const auto *Element = dyn_cast<ArraySubscriptExpr>(Part);
    return Element ? Element->getBase() : nullptr;
  }
};
using Items = std::vector<Item>;

template <class Clause>
void addItems(Items &All, Clause &From, bool IsForTasks,
              OpenMPReductionClauseModifier Modifier = OMPC_REDUCTION_default) {
  for (unsigned At = 0; At < From.varlist_size(); At++)
    // After an error an entry can be null.
    if (auto *Private = dyn_cast_or_null<DeclRefExpr>(From.privates().begin()[At]))
      All.push_back({From.varlist_begin()[At], From.reduction_ops().begin()[At], Private, IsForTasks,
                     IsForTasks || Modifier == OMPC_REDUCTION_task, Modifier == OMPC_REDUCTION_inscan});
}

inline Items itemsOf(OMPExecutableDirective &Directive) {
  Items All;
  for (OMPClause *Clause : Directive.clauses()) {
    if (auto *Reduction = dyn_cast_or_null<OMPReductionClause>(Clause))
      addItems(All, *Reduction, isOpenMPTaskLoopDirective(Directive.getDirectiveKind()), Reduction->getModifier());
    else if (auto *Group = dyn_cast_or_null<OMPTaskReductionClause>(Clause))
      addItems(All, *Group, true);
    else if (auto *Member = dyn_cast_or_null<OMPInReductionClause>(Clause))
      addItems(All, *Member, true);
  }
  return All;
}

// A region keeps its code after the values that it captures, and not among its children.
inline void setCode(CapturedStmt &Region, Stmt *Code) {
  *reinterpret_cast<Stmt **>(Region.capture_init_end()) = Code;
  Region.getCapturedDecl()->setBody(Code);
}

// Calls `visit` with the place of each reference to a local variable below a statement.
template <class Visit> void forLocals(Stmt *Parent, Visit visit) {
  for (Stmt *&Child : Parent->children())
    if (const auto *Variable = dyn_cast_or_null<VarDecl>(named(Child)))
      Variable->hasLocalStorage() && !cast<DeclRefExpr>(Child)->isNonOdrUse() ? visit(Child) : void();
    else if (Child)
      forLocals(Child, visit);
}

// Moves the variables that a clause declares for itself to a new one, which does nothing else.
template <class Clause> OMPClause *takeDeclarations(ASTContext &Context, Clause &From) {
  struct Opened : OMPClauseWithPreInit {
    using OMPClauseWithPreInit::setPreInitStmt;
  };
  const SourceLocation At = From.getBeginLoc();
  OMPClause *Empty = OMPFirstprivateClause::Create(Context, At, At, At, {}, {}, {}, From.getPreInitStmt());
  (From.*&Opened::setPreInitStmt)(nullptr, OMPD_unknown);
  return Empty;
}

// The code of a new directive that is not outlined. Nothing is passed to it, so any region's record will do. Code
// generation finds the addresses of the `Named` variables before it enters the directive.
inline CapturedStmt *inlinedRegion(ASTContext &Context, Stmt *Code, DeclContext *Parent, const CapturedStmt &Any,
                                   ArrayRef<DeclRefExpr *> Named = {}) {
  SmallVector<CapturedStmt::Capture> Captures;
  for (DeclRefExpr *Each : Named)
    Captures.emplace_back(Each->getLocation(), CapturedStmt::VCK_ByRef, cast<VarDecl>(Each->getDecl()));
  auto *Declaration = CapturedDecl::Create(Context, Parent, 0);
  Declaration->setBody(Code);
  return CapturedStmt::Create(Context, Code, CR_OpenMP, Captures, SmallVector<Expr *>(Named), Declaration,
                              const_cast<RecordDecl *>(Any.getCapturedRecordDecl()));
}

} // namespace warpfold
