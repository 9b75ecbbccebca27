// Refuses a directive that this release of clang accepts, but emits wrong code for.
#pragma once

#include "items.h"

namespace warpfold {

inline void refuseMaskedTaskLoop(const Place &Here, const OMPExecutableDirective &Directive) {
  if (!ImplementsMaskedTaskLoop &&
      isa<OMPMaskedTaskLoopDirective, OMPMaskedTaskLoopSimdDirective, OMPParallelMaskedTaskLoopDirective,
          OMPParallelMaskedTaskLoopSimdDirective>(Directive))
    Here.refuse(Directive.getBeginLoc(),
                "this clang cannot compile 'masked taskloop'; write 'masked' and 'taskloop' apart [WF160]");
}

// For one that reduces. Most others come out right if every thread runs them.
inline void refuseSharedLoop(const Place &Here, const OMPExecutableDirective &Directive, OpenMPDirectiveKind Around) {
  const auto *Bind = Directive.getSingleClause<OMPBindClause>();
  const bool IsShared =
      Bind ? Bind->getBindKind() != OMPC_BIND_thread
           : llvm::is_contained({OMPD_teams, OMPD_target_teams, OMPD_parallel, OMPD_target_parallel}, Around);
  if (!ImplementsLoop && isa<OMPGenericLoopDirective>(Directive) && IsShared)
    Here.refuse(Directive.getBeginLoc(), "this clang would run the whole 'loop' in every thread or team; write 'for', "
                                         "or 'distribute' with the reduction on 'teams' [WF160]");
}

} // namespace warpfold
