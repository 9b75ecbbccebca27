// How the threads of a team hand one another values and turns: `copyprivate`, and the dependences between iterations.
#pragma once

#include "team.h"

// No thread can read another's stack, so the bytes pass through shared memory, a word at a time.
extern "C" void ENTRY(copy_to_team)(char *variable, u64 bytes, u32 isSource) {
  const u32 threads = HOOK(threads)();
  volatile char *const word = reinterpret_cast<char *>(HOOK(team_word)());
#pragma nounroll
  for (u64 first = 0; threads > 1 && first < bytes; first += sizeof(u64)) {
    const u32 count = min(sizeof(u64), bytes - first);
    for (u32 at = 0; isSource && at < count; at++)
      word[at] = variable[first + at];
    syncTeam(threads);
    for (u32 at = 0; !isSource && at < count; at++)
      variable[first + at] = word[at];
    syncTeam(threads);
  }
}

// One loop of an `ordered(N)` nest. Clang counts its iterations from 0.
struct Dimension {
  long lower, length, step;
};

// A team's record of such a nest, on the heap: the depth, each loop's length, and a bit for each iteration.
INLINE long *nestRecord() { return reinterpret_cast<long *>(peek(HOOK(team_word)())); }

extern "C" void ENTRY(begin_nest)(u32 depth, const Dimension *loops) {
  const u32 threads = HOOK(threads)();
  if (threads == 1)
    return;
  u64 iterations = 1;
  for (u32 at = 0; at < depth; at++)
    iterations *= loops[at].length > 0 ? loops[at].length : 0;
  const u64 words = 2 + depth + iterations / 64;
  if (threadId() == 0)
    poke(HOOK(team_word)(), u64(allocateOrStop(words * sizeof(long))));
  syncTeam(threads);
  long *const record = nestRecord();
  for (u64 at = threadId(); at < words; at += threads)
    record[at] = at == 0 ? depth : at <= depth ? loops[at - 1].length : 0;
  syncTeam(threads);
}

// Calls `use` with the word and the bit of an iteration, if the nest has it. One thread alone keeps the order anyway.
template <class Use> INLINE void withIteration(const long *indices, Use use) {
  if (HOOK(threads)() == 1)
    return;
  long *const record = nestRecord();
  u64 number = 0;
  for (long at = 0; at < record[0]; at++) {
    if (indices[at] < 0 || indices[at] >= record[1 + at])
      return;
    number = number * record[1 + at] + indices[at];
  }
  use(reinterpret_cast<u64 *>(record + 1 + record[0]) + number / 64, 1ul << number % 64);
}

extern "C" void ENTRY(await_iteration)(const long *indices) {
  withIteration(indices, [](u64 *word, u64 bit) INLINE_LAMBDA {
    while (!(peek(word) & bit))
      ;
    __nvvm_membar_cta();
  });
}

extern "C" void ENTRY(post_iteration)(const long *indices) {
  withIteration(indices, [](u64 *word, u64 bit) INLINE_LAMBDA {
    __nvvm_membar_cta();
    __nvvm_atom_or_gen_l(reinterpret_cast<long *>(word), bit);
  });
}

extern "C" void ENTRY(end_nest)() {
  if (const u32 threads = HOOK(threads)(); threads > 1) {
    syncTeam(threads);
    if (threadId() == 0)
      free(nestRecord());
  }
}
