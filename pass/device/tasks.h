// Runs the tasks that take part in a reduction, and keeps them from updating its item at the same time.
//
// The device runtime runs a task at once, in the thread that creates it. So a task needs no private copy, as long as it
// has the item to itself while it runs. All items of a team have one lock, which leaves no order of locks to get wrong.
#pragma once

#include "team.h"

// The start of clang's descriptor. Only that of a `taskloop` goes on after `priority`.
struct Task {
  void *shared;
  void *entry;
  u32 part;
  void *destructor;
  u64 priority, lower, upper, stride;
  u32 hasLastIteration;
};
static_assert(__builtin_offsetof(Task, destructor) == contract::TASK_DESTRUCTOR_OFFSET);

extern "C" {
CONSTANT u64 *HOOK(task_locks)();
int HOOK(task_entry)(int thread, Task *task);
int HOOK(task_destructor)(int thread, Task *task);
CONSTANT char HOOK(task_is_loop)();
}

extern "C" void ENTRY(open_task)(Task *task, u64 bytes) { task->shared = reinterpret_cast<char *>(task) + bytes; }

// One task runs a whole `taskloop`.
extern "C" int ENTRY(run_task)(int thread, Task *task) {
  if (HOOK(task_is_loop)())
    task->hasLastIteration = 1;
  task->part = 0;
  HOOK(task_entry)(thread, task);
  HOOK(task_destructor)(thread, task);
  return 0;
}

INLINE u64 *taskLock() {
  return HOOK(task_locks)() + (teamId() + u32(__nvvm_read_ptx_sreg_gridid())) % contract::TASK_LOCKS;
}

// Gives whether this task now holds the lock, and must release it.
extern "C" char ENTRY(lock_for_task)(void *item, char holds) {
  const u64 self = 1ul << 63 | u64(__nvvm_read_ptx_sreg_gridid()) << 42 | u64(teamId()) << 10 | threadId();
  // A generic kernel's main thread runs alone, and its task may start a region whose tasks need the lock.
  if (holds || isMainThread() || __nvvm_isspacep_local(item) || peek(taskLock()) == self)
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
