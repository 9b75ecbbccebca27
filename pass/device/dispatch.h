// Hands out the chunks of a loop that clang leaves to the runtime's dispatcher, as that means to but without its races.
#pragma once

#include "team.h"

extern "C" {
// A shared word: how many chunks the team has taken, or in an ordered loop finished.
CONSTANT u64 *HOOK(chunks_taken)();
// `omp_get_schedule`.
void HOOK(run_schedule)(u32 *kind, int *chunk);
}

// One thread's view of the loop. The plugin reserves the space.
struct Dispatch {
  long lower;
  // With a `chunk` of 0, each thread gets one run of iterations.
  u64 length, chunk, chunks;
  // With a stride of 0 chunks go to whoever asks first; otherwise the thread takes every stride-th from `first`.
  u64 first;
  u32 stride;
  // The runtime does nothing for an `ordered` region, so whole chunks take turns.
  bool inTurns;
};
static_assert(sizeof(Dispatch) <= 8 * contract::DISPATCH_WORDS);

INLINE void startLoop(Dispatch &loop, long lower, long upper, u64 chunk, bool dynamic, bool ordered) {
  const u32 threads = HOOK(threads)();
  const u64 length = u64(upper) - u64(lower) + 1;
  // One thread may ask first every time, and then none has to wait.
  if (dynamic && ordered)
    chunk = length;
  const u64 chunks = length == 0 ? 0 : chunk != 0 ? (length - 1) / chunk + 1 : length < threads ? length : threads;
  const bool isShared = threads > 1 && dynamic != ordered;
  loop = {lower,
          length,
          chunk,
          chunks,
          threads > 1 ? threadId() : 0,
          isShared && dynamic ? 0 : threads,
          isShared && ordered};
  if (isShared) {
    syncTeam(threads);
    if (threadId() == 0)
      *HOOK(chunks_taken)() = 0;
    syncTeam(threads);
  }
}

extern "C" void ENTRY(dispatch_start)(Dispatch *loop, long lower, long upper, long chunk, u32 dynamic, u32 ordered) {
  startLoop(*loop, lower, upper, chunk > 0 ? chunk : dynamic, dynamic, ordered);
}

extern "C" void ENTRY(dispatch_start_as_set)(Dispatch *loop, long lower, long upper, u32 ordered) {
  constexpr u32 Dynamic = 2, Guided = 3, Monotonic = 1u << 31;
  u32 kind;
  int chunk;
  HOOK(run_schedule)(&kind, &chunk);
  const bool dynamic = (kind & ~Monotonic) == Dynamic || (kind & ~Monotonic) == Guided;
  startLoop(*loop, lower, upper, chunk > 0 ? chunk : dynamic, dynamic, ordered);
}

INLINE void passTurn(const Dispatch &loop, u64 index) {
  __nvvm_membar_cta();
  if (index >= loop.stride)
    fetchAdd(HOOK(chunks_taken)(), 1ul);
  while (index < loop.chunks && peek(HOOK(chunks_taken)()) != index)
    ;
  __nvvm_membar_cta();
}

// Returns 0 if no chunk is left. Otherwise `bounds` gets its first and last iteration. The thread has `taken` so many.
extern "C" u32 ENTRY(dispatch_next)(const Dispatch *loop, u64 taken, u32 *isLast, long *bounds) {
  const u64 index = loop->stride ? loop->first + taken * loop->stride : fetchAdd(HOOK(chunks_taken)(), 1ul);
  if (loop->inTurns)
    passTurn(*loop, index);
  if (index >= loop->chunks)
    return 0;
  const u64 size = loop->chunk != 0 ? loop->chunk : loop->length / loop->chunks;
  const u64 longer = loop->chunk != 0 ? 0 : loop->length % loop->chunks;
  const auto startOf = [&](u64 at) INLINE_LAMBDA { return at * size + (at < longer ? at : longer); };
  *isLast = index == loop->chunks - 1;
  bounds[0] = loop->lower + startOf(index);
  bounds[1] = loop->lower + (*isLast ? loop->length : startOf(index + 1)) - 1;
  return 1;
}
