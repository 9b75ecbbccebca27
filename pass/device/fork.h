// Starts a generic kernel's region whose team is not whole warps. The runtime would round its size down.
//
// This takes the runtime's part towards its own workers: they wait at barrier 8, and then read what to run and how many
// of them take part. The runtime passes the captured values where only it can reach, so these go in a mailbox.
#pragma once

#include "team.h"

extern "C" {
CONSTANT void **HOOK(runtime_region)();
CONSTANT void **HOOK(mailbox)();
}

// With no room in shared memory the values are on the heap, and the mailbox is one word that points to them.
INLINE bool mailIsOnHeap() { return HOOK(slot_count)() == 0; }

INLINE void **mail() { return mailIsOnHeap() ? static_cast<void **>(peek(HOOK(mailbox)())) : HOOK(mailbox)(); }

INLINE void meetWorkers() { asm volatile("barrier.sync 8;" ::: "memory"); }

INLINE void announce(void *region, u32 threads, u32 level) {
  poke(HOOK(runtime_region)(), region);
  poke(HOOK(runtime_team_size)(), threads);
  poke(HOOK(runtime_team_variables)() + ActiveLevel, level);
  poke(HOOK(runtime_team_variables)() + Level, level);
}

// Gives whether the region is still for the runtime to start. `wanted` is all ones if there is no clause.
extern "C" bool ENTRY(run_ragged_team)(u32 condition, u32 wanted, void *region, void **captures, u64 count) {
  if (!isMainThread() || !condition || peek(HOOK(runtime_team_variables)() + Level) != 0 ||
      peek(HOOK(runtime_has_thread_states)()))
    return true;
  if (const u32 set = peek(HOOK(runtime_team_variables)() + ThreadsSet); set != 0 && wanted == ~0u)
    wanted = set;
  const u32 threads = min(wanted, blockSize() - WarpSize);
  if (threads == 1 || threads % WarpSize == 0)
    return true;
  if (mailIsOnHeap())
    poke(HOOK(mailbox)(), allocateOrStop((count + 1) * sizeof *captures));
  for (u64 at = 0; at < count; at++)
    mail()[at] = captures[at];
  announce(region, threads, 1);
  meetWorkers();
  meetWorkers();
  announce(nullptr, 1, 0);
  if (mailIsOnHeap())
    free(mail());
  return false;
}

// For a worker that has asked the runtime for the captured values.
extern "C" void ENTRY(find_captures)(void ***captures) {
  if (peek(HOOK(runtime_team_size)()) % WarpSize != 0)
    *captures = mail();
}
