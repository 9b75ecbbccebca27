// Runs the tasks that take part in a reduction, and keeps them from updating its item at the same time.
//
// The device runtime runs a task at once, in the thread that creates it. So a task needs no private copy, as long as it
// has the item to itself while it runs. All items of a team have one lock, which leaves no order of locks to get wrong.
#pragma once

#include "team.h"

// Clang's descriptor, before the private copies. Only that of a `taskloop` goes on after `priority`.
struct Task {
  void *shared;
  void *entry;
  u32 part;
  void *destructor;
  u64 priority, lower, upper, stride;
  u32 hasLastIteration;
  void *reductions;
};
static_assert(sizeof(Task) == contract::TASK_LOOP_BYTES);
static_assert(__builtin_offsetof(Task, destructor) == contract::TASK_DESTRUCTOR_OFFSET);

extern "C" {
CONSTANT u64 *HOOK(task_locks)();
int HOOK(task_entry)(int thread, Task *task);
int HOOK(task_destructor)(int thread, Task *task);
CONSTANT char HOOK(task_is_loop)();
// A descriptor's size with its private copies, and a place on the stack for one.
CONSTANT u64 HOOK(task_bytes)();
Task *HOOK(new_task)();
void HOOK(task_duplicate)(Task *to, Task *from, int hasLastIteration);
CONSTANT u64 *HOOK(final_tasks)();
}

extern "C" void ENTRY(open_task)(Task *task, u64 bytes) { task->shared = reinterpret_cast<char *>(task) + bytes; }

// One task runs a whole `taskloop`, unless `run_tasks` splits it.
extern "C" int ENTRY(run_task)(int thread, Task *task) {
  if (HOOK(task_is_loop)())
    task->hasLastIteration = 1;
  task->part = 0;
  HOOK(task_entry)(thread, task);
  HOOK(task_destructor)(thread, task);
  return 0;
}

// A `taskloop` keeps its `grainsize` in place of its priority, or its `num_tasks` negated.
extern "C" void ENTRY(ask_for_split)(Task *task, u64 amount, char countsTasks) {
  task->priority = countsTasks ? -amount : amount;
}

// The tasks use the one descriptor in turn, since a parallel region or an atomic cannot reach the stack.
extern "C" int ENTRY(run_tasks)(int thread, Task *task) {
  // Clang's bounds wrap round for some empty loops, which then seem to be very long.
  constexpr u64 MostTasks = 1 << 20;
  const u64 first = task->lower, trips = task->upper - first + 1, asked = task->priority;
  u64 count = long(asked) < 0 ? (-asked < trips ? -asked : trips) : trips / (asked ?: 1);
  if (count == 0 || count > MostTasks || long(trips) < 0)
    count = 1;
  Task *const pattern = HOOK(new_task)();
  __builtin_memcpy(pattern, task, HOOK(task_bytes)());
  for (u64 index = 0, lower = first; index < count; index++) {
    if (index != 0) {
      __builtin_memcpy(task, pattern, HOOK(task_bytes)());
      HOOK(task_duplicate)(task, pattern, 0);
    }
    task->lower = lower, lower += trips / count + (index < trips % count), task->upper = lower - 1;
    task->hasLastIteration = index + 1 == count, task->part = 0;
    HOOK(task_entry)(thread, task);
    HOOK(task_destructor)(thread, task);
  }
  return 0;
}

INLINE u64 thisThread() {
  return 1ul << 63 | u64(__nvvm_read_ptx_sreg_gridid()) << 42 | u64(teamId()) << 10 | threadId();
}

// A thread that runs a final task has its name in one of a few slots. Its level is there too, since a region inside the
// task is not final.
constexpr u32 FinalChoices = 8, LevelShift = 56;
constexpr u64 LevelBits = 0x7ful << LevelShift;
INLINE u64 finalName() { return (thisThread() & ~LevelBits) | u64(controlVariable(Level)) << LevelShift; }
INLINE u64 *finalSlot(u32 choice) {
  const u32 home = teamId() * blockSize() + threadId() + u32(__nvvm_read_ptx_sreg_gridid()) * 40503;
  return HOOK(final_tasks)() +
         (home + choice * (contract::FINAL_TASK_SLOTS / FinalChoices)) % contract::FINAL_TASK_SLOTS;
}
INLINE bool isInFinal() {
  // The level is read last: only a kernel that was built with the plugin shares it with other files.
  for (u32 choice = 0; choice < FinalChoices; choice++)
    if (const u64 name = peek(finalSlot(choice)); ((name ^ thisThread()) & ~LevelBits) == 0 && name == finalName())
      return true;
  return false;
}

extern "C" int ENTRY(in_final)() { return isInFinal(); }

// Gives the slot to free after the task, if any.
extern "C" u64 *ENTRY(enter_final)(u32 isFinal) {
  if (!isFinal || isInFinal())
    return nullptr;
  for (u32 choice = 0;; choice++)
    if (replace(finalSlot(choice), 0ul, finalName()))
      return finalSlot(choice);
}

extern "C" void ENTRY(leave_final)(u64 *slot) {
  if (slot)
    exchange(slot, 0ul);
}

INLINE u64 *taskLock() {
  return HOOK(task_locks)() + (teamId() + u32(__nvvm_read_ptx_sreg_gridid())) % contract::TASK_LOCKS;
}

// Gives whether this task now holds the lock, and must release it.
extern "C" char ENTRY(lock_for_task)(void *item, char holds) {
  const u64 self = thisThread();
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
