// Gets scans past clang's front end.
#pragma once

#include "items.h"

namespace warpfold {

// When the OpenMP runtime allocates a scan's buffer, clang describes it to the debugger with a null address, and
// crashes. The buffer is clang's own and warpfold-scan removes it.
inline void hideBuffers(const OMPExecutableDirective &Directive) {
  for (const auto *Clause : Directive.getClausesOfKind<OMPReductionClause>()) {
    if (Clause->getModifier() != OMPC_REDUCTION_inscan)
      continue;
    for (const Expr *Buffer : Clause->copy_array_temps())
      if (const auto *Reference = dyn_cast_or_null<DeclRefExpr>(Buffer)) {
        auto *Variable = const_cast<ValueDecl *>(Reference->getDecl());
        Variable->addAttr(NoDebugAttr::CreateImplicit(Variable->getASTContext()));
      }
  }
}

// Clang matches the items of `scan` with those of the loop's `reduction` already in a template, where it has not yet
// recorded the latter. Its two errors are turned off, and this class gives them for the code that is compiled.
class ScanMatcher : public RecursiveASTVisitor<ScanMatcher> {
public:
  static void takeOver(DiagnosticsEngine &Diagnostics) {
    for (unsigned Id :
         {diag::err_omp_inclusive_exclusive_not_reduction, diag::err_omp_reduction_not_inclusive_exclusive})
      Diagnostics.setSeverity(Id, diag::Severity::Ignored, {});
  }

  static void check(DiagnosticsEngine &Diagnostics, OMPExecutableDirective &Directive, const Items &All) {
    if (!isOpenMPLoopDirective(Directive.getDirectiveKind()) || !Directive.hasAssociatedStmt())
      return;
    ScanMatcher Scan;
    Scan.TraverseStmt(Directive.getAssociatedStmt());
    const auto report = [&](const Expr *At, StringRef Message) {
      Diagnostics.Report(At->getExprLoc(), Diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << Message;
    };
    for (const Expr *Named : Scan.Named)
      if (llvm::none_of(All, [&](const Item &Each) { return Each.IsScanned && isSame(Each.Original, Named); }))
        report(Named,
               "the list item must appear in 'reduction' clause with the 'inscan' modifier of the parent directive");
    for (const Item &Each : All)
      if (Each.IsScanned && llvm::none_of(Scan.Named, [&](const Expr *Named) { return isSame(Each.Original, Named); }))
        report(Each.Original, "the inscan reduction list item must appear as a list item in an 'inclusive' or "
                              "'exclusive' clause on an inner 'omp scan' directive");
  }

  // A `scan` belongs to the innermost directive.
  bool dataTraverseStmtPre(Stmt *Statement) {
    if (auto *Scan = dyn_cast<OMPScanDirective>(Statement))
      for (OMPClause *Clause : Scan->clauses())
        for (Stmt *Child : Clause->children())
          Named.push_back(cast<Expr>(Child));
    return !isa<OMPExecutableDirective, LambdaExpr>(Statement);
  }

private:
  SmallVector<const Expr *> Named;

  // Within a construct, a member goes by a variable that refers to it.
  static const Decl *declarationOf(const Expr *Part) {
    while (const Expr *Base = Item::baseOf(Part = Part->IgnoreParenImpCasts()))
      Part = Base;
    if (const auto *Member = dyn_cast<MemberExpr>(Part))
      return Member->getMemberDecl();
    const auto *Reference = dyn_cast<DeclRefExpr>(Part);
    if (const auto *Captured = Reference ? dyn_cast<OMPCapturedExprDecl>(Reference->getDecl()) : nullptr)
      return Captured->getInit() ? declarationOf(Captured->getInit()) : Captured;
    return Reference ? Reference->getDecl()->getCanonicalDecl() : nullptr;
  }

  static bool isSame(const Expr *One, const Expr *Other) { return declarationOf(One) == declarationOf(Other); }
};

} // namespace warpfold
