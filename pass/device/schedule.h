// Deals out a static loop among the first threads of the block, as the runtime would if it knew of their region.
#pragma once

#include "team.h"

// On entry the bounds are the whole loop's, and on return those of this thread's first chunk. A `chunk` that is not
// positive gives each thread one run of iterations. Clang counts iterations from 0, so the arithmetic also suits a
// signed counter.
template <class T> INLINE void shareLoop(u32 *isLast, T *lower, T *upper, T *stride, T chunk, T threads) {
  const T thread = threadId(), length = *upper - *lower + 1;
  if (chunk - 1 < T(-1) / 2) {
    *isLast = (length - 1) / chunk % threads == thread;
    *lower += thread * chunk;
    *stride = threads * chunk;
  } else {
    const T longer = length % threads;
    *isLast = thread + 1 == (length < threads ? length : threads);
    *lower += thread * (length / threads) + (thread < longer ? thread : longer);
    *stride = length;
    chunk = length / threads + (thread < longer);
  }
  *upper = *lower + chunk - 1;
}

extern "C" void ENTRY(share_loop_32)(u32 *isLast, u32 *lower, u32 *upper, u32 *stride, u32 chunk, u32 threads) {
  shareLoop(isLast, lower, upper, stride, chunk, threads);
}
extern "C" void ENTRY(share_loop_64)(u32 *isLast, u64 *lower, u64 *upper, u64 *stride, u64 chunk, u32 threads) {
  shareLoop<u64>(isLast, lower, upper, stride, chunk, threads);
}

extern "C" u32 ENTRY(loop_threads)() { return HOOK(threads)(); }
extern "C" u32 ENTRY(own_thread)() { return HOOK(threads)() == 1 ? 0 : threadId(); }

// A `simd` modifier has the runtime enlarge a loop's chunks.
INLINE u64 enlarged(u64 length, u64 chunk) {
  const u32 threads = HOOK(threads)();
  return ((length + threads - 1) / threads + chunk - 1) & ~(chunk - 1);
}
extern "C" u64 ENTRY(simd_chunk)(u64 length, long chunk) { return chunk > 0 ? enlarged(length, chunk) : 0; }

// Whether this thread gets the last of a loop's chunks.
extern "C" u32 ENTRY(thread_runs_last)(u64 length, u64 chunk, u32 simd) {
  const u32 threads = HOOK(threads)();
  if (simd)
    chunk = enlarged(length, chunk);
  return threads == 1 || (length - 1) / chunk % threads == threadId();
}
extern "C" u32 ENTRY(team_runs_last)(u64 length, u64 chunk) { return (length - 1) / chunk % teamCount() == teamId(); }

// Gives the team's largest key, and every thread the value of the one that has it, unless that key is 0.
extern "C" u64 ENTRY(latest_in_team)(u64 key, u64 *value) {
  const u32 threads = HOOK(threads)();
  if (threads == 1)
    return key;
  const auto pass = [&](bool speaks, u64 word) INLINE_LAMBDA {
    syncTeam(threads);
    if (speaks)
      poke(HOOK(team_word)(), word);
    syncTeam(threads);
  };
  pass(threadId() == 0, 0);
  __nvvm_atom_max_gen_ul(HOOK(team_word)(), key);
  syncTeam(threads);
  const u64 latest = peek(HOOK(team_word)());
  pass(key != 0 && key == latest, *value);
  *value = peek(HOOK(team_word)());
  return latest;
}
