// Tells the device what the host has found out about an `if` clause.
#pragma once

#include "items.h"

namespace warpfold {

// With no name, the clause of a combined `target` directive holds for its `parallel` and `simd` too. The kernel is
// launched only if it is true, but clang tests it again there, and so leaves the runtime to start the region.
inline void assumeLaunched(ASTContext &Context, OMPExecutableDirective &Target) {
  for (OMPClause *Clause : Target.clauses())
    if (auto *If = dyn_cast_or_null<OMPIfClause>(Clause); If && If->getNameModifier() == OMPD_unknown)
      *If->children().begin() = IntegerLiteral::Create(Context, {32, 1}, Context.IntTy, If->getBeginLoc());
}

} // namespace warpfold
