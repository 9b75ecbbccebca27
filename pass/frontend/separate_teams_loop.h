// Has a `teams loop` that is a directive of its own inside `target` run every iteration.
//
// Clang makes that kernel an SPMD one and deals out chunks for a block, but starts no threads on them, so only the
// first iteration of each chunk runs. The loop is now compiled as clang compiles `target teams loop`.
#pragma once

#include "clang.h"

namespace warpfold {

class SeparateTeamsLoop {
public:
  static void repair(ASTContext &Context, OMPTargetDirective &Target) {
    CapturedStmt *const Region = Target.getInnermostCapturedStmt();
    Stmt *Body = Region->getCapturedStmt();
    MutableArrayRef<Stmt *> Statements(Body);
    while (Statements.size() == 1 && isa<CompoundStmt>(Statements[0]))
      Statements = {cast<CompoundStmt>(Statements[0])->body_begin(), cast<CompoundStmt>(Statements[0])->body_end()};
    for (Stmt *&Statement : Statements)
      if (auto *Loop = dyn_cast<OMPTeamsGenericLoopDirective>(Statement))
        Statement = mayStartThreads(Loop->getRawStmt()) ? inGenericKernel(Context, *Loop) : inThreads(Context, *Loop);
    setCode(*Region, Body);
  }

private:
  static bool mayStartThreads(const Stmt *Code) {
    return Code && (isa<CallExpr, OMPExecutableDirective>(Code) || llvm::any_of(Code->children(), mayStartThreads));
  }

  // Clang chooses SPMD mode only if the directive is the region's one statement.
  static Stmt *inGenericKernel(ASTContext &Context, OMPTeamsGenericLoopDirective &Loop) {
    const SourceLocation At = Loop.getBeginLoc();
    return new (Context) DoStmt(&Loop, IntegerLiteral::Create(Context, {32, 0}, Context.IntTy, At), At, At, At);
  }

  // Both directives have the same regions and expressions. The new one has one more, for task reductions.
  static Stmt *inThreads(ASTContext &Context, OMPTeamsGenericLoopDirective &Loop) {
    auto *Shared =
        OMPTeamsDistributeParallelForDirective::CreateEmpty(Context, Loop.getNumClauses(), Loop.getLoopsNumber(), {});
    OMPChildren &Parts = *partsOf(*Shared);
    Parts.setClauses(Loop.clauses());
    Parts.setAssociatedStmt(Loop.getAssociatedStmt());
    Parts.getChildren().back() = nullptr;
    llvm::copy(partsOf(Loop)->getChildren(), Parts.getChildren().begin());
    Shared->setLocStart(Loop.getBeginLoc());
    Shared->setLocEnd(Loop.getEndLoc());
    return Shared;
  }
};

} // namespace warpfold
