// What scans within a team and across teams share. The earlier operand is always `omp_out`.
#pragma once

#include "team.h"

extern "C" {
CONSTANT u32 HOOK(exclusive)();
// Initialises as clang does a private copy. `originals` is what `omp_orig` names.
void HOOK(construct)(List list, List originals);
// The type's own assignment. On the byte-copy path only private copies and originals get it; the rest move as bytes.
void HOOK(assign)(List into, List from);
// Assigns to the originals. In SPMD mode threads may each have a copy of them, so all threads call this, but only the
// `first` runs a user's assignment operator on an original that is not on its own stack.
void HOOK(publish)(List originals, List from, u32 first);
// These move the bytes of `from` into `into`: from the lane `delta` below, if there is one, or from the given lane.
void HOOK(shuffle_up)(List into, List from, u32 mask, u32 delta);
void HOOK(shuffle_from)(List into, List from, u32 mask, u32 lane);
// Adds `value` to `*counter` atomically, and replaces it by the counter's old value.
void HOOK(fetch_add)(List value, void *counter);
}

// The plugin reserves the space for this.
struct Scan {
  u64 length;
  // Where the current tile starts and ends.
  u64 start, end;
  u32 threads;
  // The threads below this number have iterations in the current tile.
  u32 busy;
  Slots slots;
};
static_assert(sizeof(Scan) <= 8 * contract::SCAN_WORDS && alignof(Scan) <= 8);
constexpr long Idle = -1, Done = contract::SCAN_DONE;

INLINE u32 lane() { return threadId() % WarpSize; }
INLINE u32 warp() { return threadId() / WarpSize; }

INLINE List temporary() {
  const List list = HOOK(new_list)();
  HOOK(view)(list, HOOK(new_record)());
  return list;
}

INLINE void moveBytes(List into, List from) { HOOK(copy)(into, from); }

// Combines `sum` with a value that others read too, since a combiner may change its second operand.
INLINE void append(List sum, List slot) {
  const List later = temporary();
  moveBytes(later, slot);
  HOOK(combine)(sum, later);
}

// Sets `value` to `earlier` combined with it, and spoils `earlier`.
INLINE void prepend(List earlier, List value) {
  HOOK(combine)(earlier, value);
  HOOK(assign)(value, earlier);
}

// Leaves in each item the combination of the warp's items up to it.
template <u32 Items> INLINE void scanWarp(List *items, List remote, u32 mask, bool busy) {
#pragma unroll
  for (u32 item = 0; item < Items; item++) {
#pragma unroll
    for (u32 delta = 1; delta < WarpSize; delta *= 2) {
      HOOK(shuffle_up)(remote, items[item], mask, delta);
      if (busy && lane() >= delta)
        prepend(remote, items[item]);
    }
    if (item > 0) {
      HOOK(shuffle_from)(remote, items[item - 1], mask, WarpSize - 1);
      prepend(remote, items[item]);
    }
  }
}

// Moves each item to the warp's next iteration, and gives its first iteration `prefix`, which is spoilt.
template <u32 Items> INLINE void shiftWarp(List *items, List prefix, List remote, u32 mask, bool busy) {
#pragma unroll
  for (u32 item = 0; item < Items; item++) {
    // Lane 0 takes over from lane 31, if another item follows.
    if (item + 1 < Items)
      HOOK(shuffle_from)(remote, items[item], mask, (lane() - 1) % WarpSize);
    else
      HOOK(shuffle_up)(remote, items[item], mask, 1);
    // A thread with no iteration has constructed no item.
    if (busy)
      HOOK(assign)(items[item], remote);
    if (busy && lane() == 0)
      HOOK(assign)(items[item], prefix);
    moveBytes(prefix, remote);
  }
}

// Spelt out, an address in shared memory stays a constant.
INLINE char *recordsOf(Slots slots) { return Slots::inArena() ? slots.records : HOOK(shared_slots)(); }

template <u32 Items> INLINE void prependToAll(List prefix, List *items, List spare) {
#pragma unroll
  for (u32 item = 0; item < Items; item++) {
    moveBytes(spare, prefix);
    prepend(spare, items[item]);
  }
}
