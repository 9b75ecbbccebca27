// Reductions within a team and across teams, of values that can move as bytes. objects.h has those of the others.
//
// Each entry point takes the thread's private copies and returns 1 in the one thread whose copies then hold the
// result. The order of combining depends only on the thread and team counts, so results repeat bit for bit.

#include "bins.h"
#include "meeting.h"
#include "objects.h"
#include "relay.h"
#include "rows.h"
#include "sections.h"
#include "team.h"
#include "whole.h"

// Leaves the result of the first `lanes` lanes in lane 0. Each value is combined exactly once.
INLINE void reduceWarp(List mine, List remote, u32 lanes) {
  const u32 lane = threadId() % WarpSize, mask = ~0u >> (WarpSize - lanes);
  for (u32 delta = 1; delta < WarpSize; delta *= 2) {
    HOOK(shuffle)(remote, mine, mask, delta);
    if ((lane & (2 * delta - 1)) == 0 && lane + delta < lanes)
      HOOK(combine)(mine, remote);
  }
}

// Folds the values of ranks 1 to `count` - 1 into thread 0, which has rank 0. Threads without a value also pass rank 0.
// A thread's stack is private, so values meet in slots, as many at a time as there are slots.
INLINE void reduceThroughSlots(List mine, List slot, u32 rank, u32 count, u32 threads) {
  const Slots slots = Slots::acquire(threads);
#pragma nounroll
  for (u32 first = 1; first < count; first += HOOK(slot_count)()) {
    if (rank - first < HOOK(slot_count)()) {
      viewOf(slot, slots.records, rank - first);
      if (first == 1)
        HOOK(copy)(slot, mine);
      else
        HOOK(combine)(slot, mine);
    }
    syncTeam(threads);
  }
  if (threadId() == 0) {
#pragma nounroll
    for (u32 index = 0; index < min(HOOK(slot_count)(), count - 1); index++)
      HOOK(combine)(mine, viewOf(slot, slots.records, index));
  }
  slots.release(threads);
}

// Leaves the result of the first `holders` of the team's threads in thread 0. All `threads` call this.
INLINE void reduceBytes(List mine, List other, List slot, u32 holders, u32 threads) {
  if (threadId() < holders)
    reduceWarp(mine, other, laneCount(holders));
  if (holders > WarpSize) {
    const u32 rank = threadId() % WarpSize == 0 && threadId() < holders ? threadId() / WarpSize : 0;
    reduceThroughSlots(mine, slot, rank, (holders + WarpSize - 1) / WarpSize, threads);
  }
}

extern "C" u32 ENTRY(reduce_bytes)(List mine) {
  const List other = HOOK(new_list)(), slot = HOOK(new_list)();
  HOOK(view)(other, HOOK(new_record)());
  const u32 threads = HOOK(threads)();
  if (threads == 1)
    return 1;
  const u32 thread = threadId();
  __builtin_assume(thread < threads);
  reduceBytes(mine, other, slot, threads, threads);
  return threadId() == 0;
}

// Leaves the result of a row's threads in each of them.
extern "C" void ENTRY(reduce_row)(List mine, u32 lanes) {
  const List other = HOOK(new_list)(), slot = HOOK(new_list)();
  HOOK(view)(other, HOOK(new_record)());
  if (lanes != WholeBlock) {
    const u32 rank = threadId() & (lanes - 1);
    return inGroup(lanes, [&](u32 mask) INLINE_LAMBDA {
#pragma nounroll
      for (u32 delta = lanes / 2; delta != 0; delta /= 2) {
        HOOK(shuffle)(other, mine, mask, delta);
        if (rank < delta)
          HOOK(combine)(mine, other);
      }
      HOOK(shuffle_from)(mine, mine, mask, threadId() % WarpSize - rank);
    });
  }
  reduceWarp(mine, other, laneCount(blockSize()));
  const Slots slots = Slots::acquire(blockSize());
  const u32 warps = (blockSize() + WarpSize - 1) / WarpSize;
  // A combiner may change its second operand too, and every thread reads each slot.
  const List spare = HOOK(new_list)();
  HOOK(view)(spare, HOOK(new_record)());
#pragma nounroll
  for (u32 first = 0; first < warps; first += HOOK(slot_count)()) {
    if (const u32 index = threadId() / WarpSize - first; threadId() % WarpSize == 0 && index < HOOK(slot_count)())
      HOOK(copy)(viewOf(slot, slots.records, index), mine);
    __syncthreads();
    if (first == 0)
      HOOK(copy)(other, viewOf(slot, slots.records, 0));
#pragma nounroll
    for (u32 index = first == 0; index < min(HOOK(slot_count)(), warps - first); index++) {
      HOOK(copy)(spare, viewOf(slot, slots.records, index));
      HOOK(combine)(other, spare);
    }
    __syncthreads();
  }
  if (threadId() == 0)
    slots.unlock();
  HOOK(copy)(mine, other);
}

INLINE bool depositBytes(Meeting meeting, List mine, List slot) {
  viewOf(slot, meeting.records, ownSlot());
  return deposit(meeting,
                 [&](bool first) INLINE_LAMBDA { first ? HOOK(copy)(slot, mine) : HOOK(combine)(slot, mine); });
}

// In an SPMD kernel, all threads of the last team to finish fold the first `count` slots together.
INLINE u32 foldInLastTeam(List mine, List other, List slot, u32 count, char *allocated) {
  __syncthreads();
  const u32 entry = *HOOK(team_entry)();
  if (entry == NotLast)
    return 0;

  char *records = Meeting::at(entry, allocated).records;
  if (threadId() < count) {
    HOOK(copy)(mine, viewOf(slot, records, threadId()));
    // The whole launch waits for these loads, so those of small records overlap.
    const u32 together = HOOK(record_size)() <= 8 ? 8 : HOOK(record_size)() <= 16 ? 4 : 1;
#pragma nounroll
    for (u32 first = threadId() + blockSize(); first < count; first += together * blockSize())
      for (u32 step = 0; step < together; step++) {
        const u32 index = first + step * blockSize();
        HOOK(copy)(other, viewOf(slot, records, index < count ? index : first));
        if (index < count)
          HOOK(combine)(mine, other);
      }
  }
  reduceBytes(mine, other, slot, min(count, blockSize()), blockSize());
  if (threadId() != 0)
    return 0;
  releaseEntry(entry);
  return 1;
}

extern "C" u32 ENTRY(reduce_teams_by_block)(List mine, char *allocated) {
  const List other = HOOK(new_list)(), slot = HOOK(new_list)();
  HOOK(view)(other, HOOK(new_record)());
  if (teamCount() == 1)
    return threadId() == 0;
  if (threadId() == 0) {
    const u32 entry = claimEntry();
    const Meeting meeting = Meeting::at(entry, allocated);
    const bool last = depositBytes(meeting, mine, slot) && arriveLast(meeting.scratch.arrivals, usedSlots());
    *HOOK(team_entry)() = last ? entry : NotLast;
  }
  return foldInLastTeam(mine, other, slot, usedSlots(), allocated);
}

// For the threads of the first `working` teams, as if they were one team. Each of those has a slot in the pool.
extern "C" u32 ENTRY(reduce_whole_device)(List mine, u32 working) {
  const List other = HOOK(new_list)(), slot = HOOK(new_list)();
  HOOK(view)(other, HOOK(new_record)());
  const u32 threads = HOOK(threads)();
  if (threads > 1 && teamId() < working)
    reduceBytes(mine, other, slot, threads, threads);
  if (teamCount() == 1)
    return threads == 1 || threadId() == 0;
  __syncthreads();
  if (threadId() == 0) {
    const u32 entry = claimEntry();
    if (teamId() < working)
      HOOK(copy)(viewOf(slot, pool().entries[entry].records, teamId()), mine);
    checkIn(entry);
  }
  return foldInLastTeam(mine, other, slot, working, nullptr);
}

// Otherwise one thread of each team does the work: thread 0 in SPMD mode, and in generic mode the main thread, the only
// one that gets here.
extern "C" u32 ENTRY(reduce_teams_by_tree)(List mine, char *allocated) {
  const List slot = HOOK(new_list)();
  if (!leadsSequentialCode())
    return 0;
  if (teamCount() == 1)
    return 1;
  const u32 entry = claimEntry();
  const Meeting meeting = Meeting::at(entry, allocated);
  // The private copies have been deposited, so they are free to hold the running result.
  const auto fold = [&](u32 first, u32 spacing, u32 children) INLINE_LAMBDA {
    HOOK(copy)(mine, viewOf(slot, meeting.records, first));
#pragma nounroll
    for (u32 child = 1; child < children; child++)
      HOOK(combine)(mine, viewOf(slot, meeting.records, first + child * spacing));
    HOOK(copy)(viewOf(slot, meeting.records, first), mine);
  };
  if (!depositBytes(meeting, mine, slot) || !climb(meeting, fold))
    return 0;
  // With a single slot there was nothing to fold.
  if (HOOK(team_slots)() == 1)
    HOOK(copy)(mine, viewOf(slot, meeting.records, 0));
  releaseEntry(entry);
  return 1;
}
