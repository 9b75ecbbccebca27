// Reductions within a team and across teams.
//
// Each entry point takes the thread's private copies and returns 1 in the one thread whose copies then hold the
// result. The order of combining depends only on the thread and team counts, so results repeat bit for bit.

#include "dispatch.h"
#include "schedule.h"
#include "scratch.h"
#include "team.h"

extern "C" {
CONSTANT u32 HOOK(team_slots)();
CONSTANT u32 HOOK(arity)();
// Whether the teams' slots fit the pool. If not, the host runtime allocates them for each launch.
CONSTANT u32 HOOK(pooled)();
CONSTANT u64 HOOK(record_align)();
// A shared word: the pool entry in the last team to finish, and PoolEntries in the others.
CONSTANT u32 *HOOK(last_team)();
}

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
INLINE void reduceThroughSlots(List mine, List originals, List slot, u32 rank, u32 count, u32 threads) {
  const Slots slots = Slots::acquire(threads);
#pragma nounroll
  for (u32 first = 1; first < count; first += HOOK(slot_count)()) {
    if (rank - first < HOOK(slot_count)()) {
      viewOf(slot, slots.records, rank - first);
      if (first == 1)
        HOOK(copy)(slot, mine, originals);
      else
        HOOK(combine)(slot, mine);
    }
    syncTeam(threads);
  }
  if (threadId() == 0) {
#pragma nounroll
    for (u32 index = 0; index < min(HOOK(slot_count)(), count - 1); index++) {
      HOOK(combine)(mine, viewOf(slot, slots.records, index));
      HOOK(destroy)(slot);
    }
  }
  slots.release(threads);
}

// Leaves the result of the first `holders` of the team's threads in thread 0. All `threads` call this.
INLINE void reduceBytes(List mine, List other, List slot, u32 holders, u32 threads) {
  if (threadId() < holders)
    reduceWarp(mine, other, laneCount(holders));
  if (holders > WarpSize) {
    const u32 rank = threadId() % WarpSize == 0 && threadId() < holders ? threadId() / WarpSize : 0;
    reduceThroughSlots(mine, nullptr, slot, rank, (holders + WarpSize - 1) / WarpSize, threads);
  }
}

extern "C" u32 ENTRY(reduce_bytes)(List mine, List) {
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

extern "C" u32 ENTRY(reduce_objects)(List mine, List originals) {
  const List slot = HOOK(new_list)();
  const u32 threads = HOOK(threads)();
  if (threads == 1)
    return 1;
  reduceThroughSlots(mine, originals, slot, threadId(), threads, threads);
  return threadId() == 0;
}

// Where the teams of this launch meet.
struct Meeting {
  Scratch &scratch;
  char *records;

  INLINE Meeting at(u32 entry, char *allocated) {
    Scratch &scratch = pool().entries[entry];
    return {scratch, HOOK(pooled)() ? scratch.records : allocated + (-(u64)allocated & (HOOK(record_align)() - 1))};
  }
};

INLINE u32 usedSlots() { return min(teamCount(), HOOK(team_slots)()); }

// Teams beyond the slots add to the slot of an earlier team, in order. Like the stock runtime, this relies on the GPU
// starting teams in order. Returns whether this team was the slot's last.
INLINE bool deposit(Meeting meeting, List mine, List originals, List slot) {
  const u32 round = teamId() / HOOK(team_slots)(), index = teamId() % HOOK(team_slots)();
  const bool last = teamCount() - teamId() <= HOOK(team_slots)();
  u32 *turn = &meeting.scratch.turns[index];
  viewOf(slot, meeting.records, index);
  if (round == 0) {
    HOOK(copy)(slot, mine, originals);
  } else {
    while (peek(turn) != round)
      ;
    poke(turn, 0u);
    deviceFence();
    HOOK(combine)(slot, mine);
  }
  if (!last) {
    deviceFence();
    poke(turn, round + 1);
  }
  return last;
}

// Publishes this thread's writes. The last of `expected` threads to arrive gets true, and sees the others' writes.
INLINE bool arriveLast(u32 *arrivals, u32 expected) {
  deviceFence();
  if (fetchAdd(arrivals, 1u) != expected - 1)
    return false;
  poke(arrivals, 0u);
  deviceFence();
  return true;
}

// For values that move as bytes, in an SPMD kernel: all threads of the last team to finish fold the slots together.
extern "C" u32 ENTRY(reduce_teams_by_block)(List mine, List, char *allocated) {
  const List other = HOOK(new_list)(), slot = HOOK(new_list)();
  HOOK(view)(other, HOOK(new_record)());
  if (teamCount() == 1)
    return threadId() == 0;
  if (threadId() == 0) {
    const u32 entry = claimEntry();
    const Meeting meeting = Meeting::at(entry, allocated);
    const bool last = deposit(meeting, mine, nullptr, slot) && arriveLast(meeting.scratch.arrivals, usedSlots());
    *HOOK(last_team)() = last ? entry : PoolEntries;
  }
  __syncthreads();
  const u32 entry = *HOOK(last_team)();
  if (entry == PoolEntries)
    return 0;

  char *records = Meeting::at(entry, allocated).records;
  if (threadId() < usedSlots()) {
    HOOK(copy)(mine, viewOf(slot, records, threadId()), nullptr);
#pragma nounroll
    for (u32 index = threadId() + blockSize(); index < usedSlots(); index += blockSize()) {
      HOOK(copy)(other, viewOf(slot, records, index), nullptr);
      HOOK(combine)(mine, other);
    }
  }
  reduceBytes(mine, other, slot, min(usedSlots(), blockSize()), blockSize());
  if (threadId() != 0)
    return 0;
  releaseEntry(entry);
  return 1;
}

// For everything else, one thread of each team does the work: thread 0 in SPMD mode, and in generic mode the main
// thread, the only one that gets here. The slots are the leaves of a tree. Whichever team completes a node folds its
// children, in order, into the first, and the team that completes the root returns 1.
extern "C" u32 ENTRY(reduce_teams_by_tree)(List mine, List originals, char *allocated) {
  const List head = HOOK(new_list)(), next = HOOK(new_list)();
  if (HOOK(is_spmd)() && threadId() != 0)
    return 0;
  if (teamCount() == 1)
    return 1;
  const u32 entry = claimEntry(), arity = HOOK(arity)();
  const Meeting meeting = Meeting::at(entry, allocated);
  if (!deposit(meeting, mine, originals, head))
    return 0;

  u32 *arrivals = meeting.scratch.arrivals;
#pragma nounroll
  for (u32 nodes = usedSlots(), node = teamId() % HOOK(team_slots)(), spacing = 1;; spacing *= arity) {
    node /= arity;
    const u32 first = node * arity, children = min(arity, nodes - first);
    if (!arriveLast(&arrivals[node], children))
      return 0;
    // The private copies have been deposited, so they are free to hold the running result.
    HOOK(destroy)(mine);
    HOOK(copy)(mine, viewOf(head, meeting.records, first * spacing), originals);
    HOOK(destroy)(head);
#pragma nounroll
    for (u32 child = 1; child < children; child++) {
      HOOK(combine)(mine, viewOf(next, meeting.records, (first + child) * spacing));
      HOOK(destroy)(next);
    }
    nodes = (nodes + arity - 1) / arity;
    if (nodes == 1)
      break;
    HOOK(copy)(head, mine, originals);
    arrivals += nodes;
  }
  releaseEntry(entry);
  return 1;
}
