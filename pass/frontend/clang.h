// Clang's headers, and what differs between its releases.
#pragma once

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprOpenMP.h"
#include "clang/AST/RecursiveASTVisitor.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Basic/Version.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Sema/Sema.h"

namespace warpfold {
using namespace clang;

#if CLANG_VERSION_MAJOR < 19
using ArraySectionExpr = OMPArraySectionExpr;
#endif
#if CLANG_VERSION_MAJOR < 18
using ArraySizeModifier = ArrayType::ArraySizeModifier;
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

inline bool isDeviceCompile(const LangOptions &Options) {
#if CLANG_VERSION_MAJOR < 17
  return Options.OpenMPIsDevice;
#else
  return Options.OpenMPIsTargetDevice;
#endif
}

} // namespace warpfold
