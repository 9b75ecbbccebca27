// Hands out the chunks of a `dynamic`, `guided` or `auto` loop, as the runtime means to but without its races.
#pragma once

#include "team.h"

extern "C" {
// A shared word: how many chunks the team has taken.
CONSTANT u64 *HOOK(chunks_taken)();
}

// One thread's view of the loop. The plugin reserves the space.
struct Dispatch {
  long lower, upper;
  u64 chunk, chunks;
  // With a stride of 0 chunks go to whoever asks first; otherwise the thread takes every stride-th from `next`.
  u64 next, stride;
};
static_assert(sizeof(Dispatch) <= 8 * contract::DISPATCH_WORDS);

extern "C" void ENTRY(dispatch_start)(Dispatch *loop, long lower, long upper, long chunk, u32 dynamic) {
  const u32 threads = HOOK(threads)();
  const u64 size = chunk > 0 ? chunk : 1;
  *loop = {lower,  upper, size, upper < lower ? 0 : u64(upper - lower) / size + 1, threads > 1 ? threadId() : 0,
           threads};
  if (dynamic && threads > 1) {
    loop->stride = 0;
    syncTeam(threads);
    if (threadId() == 0)
      *HOOK(chunks_taken)() = 0;
    syncTeam(threads);
  }
}

// Returns 0 if no chunk is left. Otherwise `bounds` gets its first and last iteration.
extern "C" u32 ENTRY(dispatch_next)(Dispatch *loop, u32 *isLast, long *bounds) {
  const u64 index = loop->stride ? loop->next : fetchAdd(HOOK(chunks_taken)(), 1ul);
  loop->next += loop->stride;
  if (index >= loop->chunks)
    return 0;
  *isLast = index == loop->chunks - 1;
  bounds[0] = loop->lower + index * loop->chunk;
  bounds[1] = *isLast ? loop->upper : bounds[0] + loop->chunk - 1;
  return 1;
}
