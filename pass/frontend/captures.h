// Changes what the regions of a directive capture. A combined directive has several, one inside the other.
#pragma once

#include "items.h"

namespace warpfold {

inline DeclRefExpr *asCaptured(ASTContext &Context, DeclRefExpr &Reference) {
  return DeclRefExpr::Create(Context, {}, {}, Reference.getDecl(), true, Reference.getLocation(), Reference.getType(),
                             Reference.getValueKind());
}

inline void addField(ASTContext &Context, RecordDecl &Record, SourceLocation At, QualType Type) {
  auto *Field =
      FieldDecl::Create(Context, &Record, At, At, nullptr, Type, nullptr, nullptr, /*Mutable=*/false, ICIS_NoInit);
  Field->setImplicit();
  Field->setAccess(AS_private);
  Record.addDecl(Field);
}

// For a kernel whose parameters have changed. A file that was built without the plugin must not launch it as its own,
// and a kernel is named after its line.
inline void renameKernel(OMPExecutableDirective &Target) { Target.setLocStart(Target.getRawStmt()->getBeginLoc()); }

// Gives the statement to use in place of this one, whose regions capture the variable if they did not yet. The
// reference must be valid just outside them.
inline Stmt *withCapture(ASTContext &Context, Stmt *Code, DeclRefExpr &Reference, bool ByCopy = false) {
  auto *Region = dyn_cast<CapturedStmt>(Code);
  auto *Variable = cast<VarDecl>(Reference.getDecl());
  if (!Region || Region->capturesVariable(Variable))
    return Code;
  const SourceLocation At = Reference.getLocation();
  auto *Record = const_cast<RecordDecl *>(Region->getCapturedRecordDecl());
  addField(Context, *Record, At, ByCopy ? Reference.getType() : Context.getLValueReferenceType(Reference.getType()));

  SmallVector<CapturedStmt::Capture> Captures(Region->captures());
  SmallVector<Expr *> Values(Region->capture_inits());
  Captures.emplace_back(At, ByCopy ? CapturedStmt::VCK_ByCopy : CapturedStmt::VCK_ByRef, Variable);
  Values.push_back(&Reference);
  Stmt *Inner = withCapture(Context, Region->getCapturedStmt(), Reference, ByCopy);
  Region->getCapturedDecl()->setBody(Inner);
  return CapturedStmt::Create(Context, Inner, Region->getCapturedRegionKind(), Captures, Values,
                              Region->getCapturedDecl(), Record);
}

// The same for each region of a directive, also where an outer one has the variable already.
inline void captureThroughout(ASTContext &Context, OMPExecutableDirective &Directive, DeclRefExpr &Reference,
                              bool ByCopy = false) {
  Stmt *Code = withCapture(Context, Directive.getAssociatedStmt(), Reference, ByCopy);
  partsOf(Directive)->setAssociatedStmt(Code);
  for (; auto *Region = dyn_cast<CapturedStmt>(Code); Code = Region->getCapturedStmt())
    setCode(*Region, withCapture(Context, Region->getCapturedStmt(), Reference, ByCopy));
}

// For this region and those that it directly holds. Gives whether any had the variable by value.
inline bool captureByReference(ASTContext &Context, Stmt &Outermost, const ValueDecl *Variable) {
  bool Changed = false;
  Stmt *Code = &Outermost;
  for (; auto *Region = dyn_cast<CapturedStmt>(Code); Code = Region->getCapturedStmt())
    for (auto [Capture, Field, Value] :
         llvm::zip(Region->captures(), Region->getCapturedRecordDecl()->fields(), Region->capture_inits()))
      if (Capture.capturesVariableByCopy() && declaresSameEntity(Capture.getCapturedVar(), Variable)) {
        Capture = {Capture.getLocation(), CapturedStmt::VCK_ByRef, Capture.getCapturedVar()};
        Field->setType(Context.getLValueReferenceType(Field->getType()));
        Value = Value->IgnoreImpCasts();
        Changed = true;
      }
  return Changed;
}

// Code generation maps what a target region captures by reference.
inline void captureByReference(ASTContext &Context, OMPExecutableDirective &Directive, const ValueDecl *Variable) {
  if (captureByReference(Context, *Directive.getAssociatedStmt(), Variable) &&
      isOpenMPTargetExecutionDirective(Directive.getDirectiveKind()))
    renameKernel(Directive);
}

// Gives the region to use in place of this one, whose first capture is `this`.
inline CapturedStmt *withObjectFirst(ASTContext &Context, CapturedStmt &Region, Expr &This) {
  auto &Record = *const_cast<RecordDecl *>(Region.getCapturedRecordDecl());
  const SmallVector<FieldDecl *> Fields(Record.fields());
  SmallVector<CapturedStmt::Capture> Captures{{This.getExprLoc(), CapturedStmt::VCK_This}};
  SmallVector<Expr *> Values{&This};
  addField(Context, Record, This.getExprLoc(), This.getType());
  for (auto [Capture, Field, Value] : llvm::zip(Region.captures(), Fields, Region.capture_inits())) {
    Record.removeDecl(Field);
    if (!Capture.capturesThis())
      Captures.push_back(Capture), Values.push_back(Value), Record.addDecl(Field);
  }
  return CapturedStmt::Create(Context, Region.getCapturedStmt(), Region.getCapturedRegionKind(), Captures, Values,
                              Region.getCapturedDecl(), &Record);
}

// Takes variables out of the `firstprivate` clause that clang adds for the scalars that a target region names.
inline void dropImplicitCopies(ASTContext &Context, OMPExecutableDirective &Target,
                               llvm::function_ref<bool(const ValueDecl *)> isUnwanted) {
  for (OMPClause *&Clause : partsOf(Target)->getClauses())
    if (auto *First = dyn_cast_or_null<OMPFirstprivateClause>(Clause); First && First->isImplicit()) {
      SmallVector<Expr *> Names, Copies, Values;
      for (auto [Name, Copy, Value] : llvm::zip(First->children(), First->private_copies(), First->inits()))
        if (!isUnwanted(named(Name)))
          Names.push_back(cast<Expr>(Name)), Copies.push_back(Copy), Values.push_back(Value);
      Clause = OMPFirstprivateClause::Create(Context, {}, {}, {}, Names, Copies, Values, First->getPreInitStmt());
    }
}

} // namespace warpfold
