// Clang's headers, and what differs between its releases.
#pragma once

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprOpenMP.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/RecursiveASTVisitor.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/AST/VTableBuilder.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Basic/Version.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Sema/Sema.h"

namespace warpfold {
using namespace clang;
using namespace llvm::omp;

#if CLANG_VERSION_MAJOR < 19
using ArraySectionExpr = OMPArraySectionExpr;
#endif
#if CLANG_VERSION_MAJOR < 18
using ArraySizeModifier = ArrayType::ArraySizeModifier;
constexpr auto DirectInitializer = OMPDeclareReductionDecl::DirectInit,
               CallInitializer = OMPDeclareReductionDecl::CallInit;
#else
constexpr auto DirectInitializer = OMPDeclareReductionInitKind::Direct,
               CallInitializer = OMPDeclareReductionInitKind::Call;
#endif

// Up to here, clang's GPU reductions assert that a class has a trivial copy.
constexpr bool AssertsTrivialCopy = CLANG_VERSION_MAJOR < 19;

inline Attr *symbolName(ASTContext &Context, StringRef Name) {
#if CLANG_VERSION_MAJOR < 22
  return AsmLabelAttr::CreateImplicit(Context, Name, /*IsLiteralLabel=*/false);
#else
  return AsmLabelAttr::CreateImplicit(Context, Name);
#endif
}

inline QualType typeOf(ASTContext &Context, const CXXRecordDecl &Class) {
#if CLANG_VERSION_MAJOR < 22
  return Context.getRecordType(&Class);
#else
  return Context.getCanonicalTagType(&Class);
#endif
}

inline bool isDeviceCompile(const LangOptions &Options) {
#if CLANG_VERSION_MAJOR < 17
  return Options.OpenMPIsDevice;
#else
  return Options.OpenMPIsTargetDevice;
#endif
}

inline Stmt *createSimd(ASTContext &Context, SourceLocation At, ArrayRef<OMPClause *> Clauses, Stmt *Loop,
                        const OMPLoopBasedDirective::HelperExprs &Parts) {
#if CLANG_VERSION_MAJOR == 18 || CLANG_VERSION_MAJOR == 19
  return OMPSimdDirective::Create(Context, At, At, 1, Clauses, Loop, Parts, OMPD_unknown);
#else
  return OMPSimdDirective::Create(Context, At, At, 1, Clauses, Loop, Parts);
#endif
}

// Whether this is a `loop` that one thread runs, if no `bind` clause says otherwise. Two releases make it a `simd`.
inline bool isGenericLoop(const OMPExecutableDirective &Directive) {
#if CLANG_VERSION_MAJOR == 18 || CLANG_VERSION_MAJOR == 19
  return isa<OMPSimdDirective>(Directive) && Directive.getMappedDirective() == OMPD_loop;
#else
  return isa<OMPGenericLoopDirective>(Directive);
#endif
}

// A `reduction` clause for one item of another clause.
template <class Clause> OMPClause *createReduction(ASTContext &Context, Clause &From, unsigned Position) {
  const auto one = [&](auto First) { return SmallVector<Expr *>{First[Position]}; };
  const SourceLocation At = From.getBeginLoc();
  return OMPReductionClause::Create(Context, At, At, At, At, At, OMPC_REDUCTION_unknown, one(From.varlist_begin()), {},
                                    From.getNameInfo(), one(From.privates().begin()), one(From.lhs_exprs().begin()),
                                    one(From.rhs_exprs().begin()), one(From.reduction_ops().begin()), {}, {}, {},
                                    nullptr, nullptr
#if CLANG_VERSION_MAJOR >= 21
                                    ,
                                    SmallVector<bool>(1), OMPC_ORIGINAL_SHARING_default
#endif
  );
}

inline void mangleThunk(MangleContext &Names, GlobalDecl Method, const ThunkInfo &Thunk, raw_ostream &Out) {
  const auto *Destructor = dyn_cast<CXXDestructorDecl>(Method.getDecl());
#if CLANG_VERSION_MAJOR < 19
  Destructor ? Names.mangleCXXDtorThunk(Destructor, Method.getDtorType(), Thunk.This, Out)
             : Names.mangleThunk(cast<CXXMethodDecl>(Method.getDecl()), Thunk, Out);
#else
  Destructor ? Names.mangleCXXDtorThunk(Destructor, Method.getDtorType(), Thunk, /*ElideOverrideInfo=*/true, Out)
             : Names.mangleThunk(cast<CXXMethodDecl>(Method.getDecl()), Thunk, /*ElideOverrideInfo=*/true, Out);
#endif
}

inline bool isPure(const CXXMethodDecl &Method) {
#if CLANG_VERSION_MAJOR < 18
  return Method.isPure();
#else
  return Method.isPureVirtual();
#endif
}

// A directive's clauses, statement and helper expressions.
inline OMPChildren *&partsOf(OMPExecutableDirective &Directive) {
  struct Opened : OMPExecutableDirective {
    using OMPExecutableDirective::Data;
  };
  return Directive.*&Opened::Data;
}

// From here on, `teams loop` is a `distribute` loop. Clang 18 shares it among threads, and older releases ignore it.
constexpr bool DistributesTeamsLoop = CLANG_VERSION_MAJOR >= 19;

// A clang that was built with assertions lets no error be turned off.
constexpr bool CanIgnoreErrors = !LLVM_ENABLE_ABI_BREAKING_CHECKS;

// From here on, a construct's list items are grouped by the pointer that leads to them.
constexpr bool GroupsByPointer = CLANG_VERSION_MAJOR >= 22;

// The releases whose map lists the host runtime understands.
constexpr bool RewritesMapLists = CLANG_VERSION_MAJOR >= 18 && !GroupsByPointer;

constexpr bool ImplementsMaskedTaskLoop = CLANG_VERSION_MAJOR >= 20;

// Older releases ignore the directive. These refuse a reduction on one that is bound to teams.
constexpr bool ImplementsLoop = CLANG_VERSION_MAJOR >= 18;
inline void ignoreLoopReductionError([[maybe_unused]] DiagnosticsEngine &Diagnostics) {
#if CLANG_VERSION_MAJOR >= 18
  Diagnostics.setSeverity(diag::err_omp_loop_reduction_clause, diag::Severity::Ignored, {});
#endif
}

} // namespace warpfold
