// Prefix scans within a team, for any thread count and length.
//
// The caller owns the loop. After `begin` it takes tiles of iterations from `next`, runs its input phases, has `step`
// turn the private copies into prefixes, and runs its scan phases. `finish` leaves the total in the originals, and a
// barrier must follow it. Every thread of the team makes every call.

#include "scan.h"
#include "chain.h"

// Gives this thread's first iteration of the next tile. With several items a thread, only whole warps take part, and
// each has `items` * 32 consecutive iterations, so that its lanes always touch neighbouring ones.
extern "C" long ENTRY(scan_next)(Scan &scan, u32 items) {
  const u64 room = (scan.length - scan.end) / items;
  u32 busy = room < scan.threads ? room : scan.threads;
  if (items > 1)
    busy &= ~(WarpSize - 1);
  if (busy == 0)
    return Done;
  scan.busy = busy;
  scan.start = scan.end;
  scan.end += busy * items;
  const u32 rank = scan.threads == 1 ? 0 : threadId();
  return rank < busy ? scan.start + (rank & ~(WarpSize - 1)) * items + rank % WarpSize : Idle;
}

// A team of one keeps the running total on its own stack.
template <bool Bytes> INLINE void stepAlone(List item, List carry, List spare) {
  if (HOOK(exclusive)())
    Bytes ? moveBytes(spare, carry) : HOOK(assign)(spare, carry);
  HOOK(combine)(carry, item);
  if (HOOK(exclusive)())
    HOOK(assign)(item, spare);
  else
    HOOK(assign)(item, carry);
}

// The byte-copy path. Every thread keeps the running total, and each warp has a slot for its own.

// If `first`, `start` replaces `carry`, after a barrier that orders this read behind any thread's earlier write.
template <u32 Items>
INLINE void scanTeam(List *items, List carry, List start, bool first, u32 busy, u32 threads, Slots slots) {
  char *const records = recordsOf(slots);
  const List remote = temporary(), prefix = temporary(), total = HOOK(new_list)();
  const bool isBusy = threadId() < busy, shuffles = Items == 1 || isBusy;
  const u32 mask = Items == 1 ? laneMask(threads) : ~0u;
  if (shuffles)
    scanWarp<Items>(items, remote, mask, Items > 1 || isBusy);

  syncTeam(threads);
  if (isBusy && (lane() == WarpSize - 1 || threadId() == busy - 1))
    moveBytes(viewOf(total, records, warp()), items[Items - 1]);
  if (first)
    moveBytes(carry, start);
  syncTeam(threads);

  moveBytes(prefix, carry);
#pragma nounroll
  for (u32 earlier = 0; earlier * WarpSize < busy; earlier++) {
    append(carry, viewOf(total, records, earlier));
    if (earlier + 1 == warp())
      moveBytes(prefix, carry);
  }
  if (isBusy)
    prependToAll<Items>(prefix, items, remote);
  if (HOOK(exclusive)() && shuffles)
    shiftWarp<Items>(items, prefix, remote, mask, Items > 1 || isBusy);
}

extern "C" void ENTRY(scan_begin_bytes)(Scan &scan, u64 length, List, List, List) {
  scan.length = length;
  scan.end = 0;
  scan.threads = HOOK(threads)();
  if (scan.threads != 1)
    scan.slots = Slots::acquire(scan.threads);
}

#define STEP_BYTES(Items)                                                                                              \
  extern "C" void ENTRY(scan_step_bytes_##Items)(Scan & scan, List * items, List carry, List spare, List originals) {  \
    if (Items == 1 && scan.threads == 1 && scan.start == 0)                                                            \
      moveBytes(carry, originals);                                                                                     \
    if (Items == 1 && scan.threads == 1)                                                                               \
      return stepAlone<true>(items[0], carry, spare);                                                                  \
    scanTeam<Items>(items, carry, originals, scan.start == 0, scan.busy, scan.threads, scan.slots);                    \
  }
STEP_BYTES(1)
STEP_BYTES(2)
STEP_BYTES(4)
STEP_BYTES(8)

extern "C" void ENTRY(scan_finish_bytes)(Scan &scan, List carry, List, List originals) {
  if (scan.end != 0)
    HOOK(publish)(originals, carry, scan.threads == 1 || threadId() == 0);
  if (Slots::inArena() && scan.threads != 1)
    scan.slots.release(scan.threads);
}

// The object path. Slot 0 has the running total, and threads pass their values through the others, a group at a time.

INLINE u32 slotsInUse(const Scan &scan) {
  return min(HOOK(slot_count)(), 1 + (scan.length < scan.threads ? scan.length : scan.threads));
}

extern "C" void ENTRY(scan_begin_objects)(Scan &scan, u64 length, List carry, List spare, List originals) {
  const List slot = HOOK(new_list)();
  scan.length = length;
  scan.end = 0;
  scan.threads = HOOK(threads)();
  if (scan.threads == 1) {
    HOOK(construct)(carry, originals);
    HOOK(construct)(spare, originals);
    HOOK(assign)(carry, originals);
    return;
  }
  scan.slots = Slots::acquire(scan.threads);
  syncTeam(scan.threads);
#pragma nounroll
  for (u32 index = threadId(); index < slotsInUse(scan); index += scan.threads) {
    HOOK(construct)(viewOf(slot, scan.slots.records, index), originals);
    if (index == 0)
      HOOK(assign)(slot, originals);
  }
  syncTeam(scan.threads);
}

extern "C" void ENTRY(scan_step_objects_1)(Scan &scan, List *items, List carry, List spare, List) {
  const List mine = items[0], own = HOOK(new_list)(), other = HOOK(new_list)();
  if (scan.threads == 1)
    return stepAlone<false>(mine, carry, spare);
  char *const records = scan.slots.records;
#pragma nounroll
  for (u32 first = 0; first < scan.busy; first += HOOK(slot_count)() - 1) {
    const u32 size = min(HOOK(slot_count)() - 1, scan.busy - first);
    // Threads outside the group have position 0.
    const u32 position = threadId() - first < size ? threadId() - first + 1 : 0;
    viewOf(own, records, position);
    if (position)
      HOOK(assign)(own, mine);
    syncTeam(scan.threads);
#pragma nounroll
    for (u32 delta = 1; delta <= size; delta *= 2) {
      if (position >= delta) {
        HOOK(assign)(mine, viewOf(other, records, position - delta));
        HOOK(combine)(mine, own);
      }
      syncTeam(scan.threads);
      if (position >= delta)
        HOOK(assign)(own, mine);
      syncTeam(scan.threads);
    }
    if (HOOK(exclusive)()) {
      if (position)
        HOOK(assign)(mine, viewOf(other, records, position - 1));
      syncTeam(scan.threads);
    }
    if (position == size)
      HOOK(assign)(viewOf(other, records, 0), own);
    syncTeam(scan.threads);
  }
}

extern "C" void ENTRY(scan_finish_objects)(Scan &scan, List carry, List spare, List originals) {
  const List slot = HOOK(new_list)();
  if (scan.threads == 1) {
    HOOK(assign)(originals, carry);
    HOOK(destroy)(spare);
    HOOK(destroy)(carry);
    return;
  }
  HOOK(publish)(originals, viewOf(slot, scan.slots.records, 0), threadId() == 0);
  syncTeam(scan.threads);
#pragma nounroll
  for (u32 index = threadId(); index < slotsInUse(scan); index += scan.threads)
    HOOK(destroy)(viewOf(slot, scan.slots.records, index));
  scan.slots.release(scan.threads);
}

// An exclusive sum of one number a thread; `total` starts at zero. If `counter` is not null, the team's sum is added to
// it once, and every result starts from its old value.
extern "C" void ENTRY(scan_ranks)(List mine, List total, void *counter) {
  const u32 threads = HOOK(threads)();
  if (threads == 1) {
    if (counter)
      HOOK(fetch_add)(mine, counter);
    else
      HOOK(assign)(mine, total);
    return;
  }
  const Slots slots = Slots::acquire(threads);
  List items[] = {mine};
  scanTeam<1>(items, total, total, false, threads, threads, slots);
  if (counter) {
    const List base = viewOf(HOOK(new_list)(), slots.records, 0);
    syncTeam(threads);
    if (threadId() == 0) {
      HOOK(fetch_add)(total, counter);
      moveBytes(base, total);
    }
    syncTeam(threads);
    HOOK(combine)(mine, base);
  }
  slots.release(threads);
}

// The hooks of `scan_ranks` for each type of number.
#define NUMBER(name, Type)                                                                                             \
  extern "C" void ENTRY(add_##name)(Type * *into, Type * *from) { **into += **from; }                                  \
  extern "C" void ENTRY(assign_##name)(Type * *into, Type * *from) { **into = **from; }                                \
  extern "C" void ENTRY(fetch_add_##name)(Type * *value, Type * counter) { **value = fetchAdd(counter, **value); }
NUMBER(i8, unsigned char)
NUMBER(i16, unsigned short)
NUMBER(i32, u32)
NUMBER(i64, u64)
NUMBER(f32, float)
NUMBER(f64, double)
