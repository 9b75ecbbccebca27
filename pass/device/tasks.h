// Keeps the tasks that take part in a reduction from updating its item at the same time.
//
// The device runtime runs a task at once, in the thread that creates it. So a task needs no private copy, as long as it
// has the item to itself while it runs. All items of a team have one lock, which leaves no order of locks to get wrong.
#pragma once

#include "team.h"

extern "C" CONSTANT u64 *HOOK(task_locks)();

INLINE u64 *taskLock() {
  return HOOK(task_locks)() + (teamId() + u32(__nvvm_read_ptx_sreg_gridid())) % contract::TASK_LOCKS;
}

// Gives whether this task now holds the lock, and must release it.
extern "C" char ENTRY(lock_for_task)(void *item, char holds) {
  const u64 self = 1ul << 63 | u64(__nvvm_read_ptx_sreg_gridid()) << 42 | u64(teamId()) << 10 | threadId();
  // A generic kernel's main thread runs alone, and its task may start a region whose tasks need the lock.
  const bool isMain = !HOOK(is_spmd)() && threadId() == ((blockSize() - 1) & -WarpSize);
  if (holds || isMain || __nvvm_isspacep_local(item) || peek(taskLock()) == self)
    return holds;
  while (!replace(taskLock(), 0ul, self))
    ;
  deviceFence();
  return 1;
}

extern "C" void ENTRY(unlock_for_task)(char holds) {
  if (holds) {
    deviceFence();
    exchange(taskLock(), 0ul);
  }
}
