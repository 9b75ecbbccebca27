// Reductions within a team and across teams.
//
// Each entry point takes the thread's private copies and returns 1 in the one thread whose copies then hold the
// result. The order of combining depends only on the thread and team counts, so results repeat bit for bit.

#include "scratch.h"
#include "team.h"

extern "C" {
CONSTANT u32 HOOK(team_slots)();
CONSTANT u32 HOOK(arity)();
// Whether the teams' slots fit the pool. If not, the host runtime allocates them for each launch.
CONSTANT u32 HOOK(pooled)();
CONSTANT u64 HOOK(record_align)();
char HOOK(is_spmd)();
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

extern "C" u32 ENTRY(reduce_bytes)(List mine, List originals) {
  const List other = HOOK(new_list)(), slot = HOOK(new_list)();
  HOOK(view)(other, HOOK(new_record)());
  const u32 threads = HOOK(threads)();
  if (threads == 1)
    return 1;
  reduceWarp(mine, other, laneCount(threads));
  if (threads > WarpSize) {
    const u32 rank = threadId() % WarpSize == 0 ? threadId() / WarpSize : 0;
    reduceThroughSlots(mine, originals, slot, rank, (threads + WarpSize - 1) / WarpSize, threads);
  }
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

// Teams beyond the slots add to the slot of an earlier team, in order. Like the stock runtime, this relies on the GPU
// starting teams in order. Returns whether this team was the slot's last.
INLINE bool deposit(List mine, List originals, List slot, u32 *turn) {
  const u32 round = teamId() / HOOK(team_slots)();
  if (round == 0) {
    HOOK(copy)(slot, mine, originals);
  } else {
    while (peek(turn) != round)
      ;
    deviceFence();
    HOOK(combine)(slot, mine);
  }
  deviceFence();
  const bool last = teamCount() - teamId() <= HOOK(team_slots)();
  poke(turn, last ? 0 : round + 1);
  return last;
}

// One thread of each team runs this. The slots are the leaves of a tree, and whichever team completes a node folds that
// node's children, in order, into the first. No team waits for another, and the team that completes the root returns 1.
INLINE u32 reduceTeams(List mine, List originals, char *allocated, List head, List next) {
  if (teamCount() == 1)
    return 1;
  const u32 entry = claimEntry(), arity = HOOK(arity)();
  Scratch &scratch = pool().entries[entry];
  char *records = HOOK(pooled)() ? scratch.records : allocated + (-(u64)allocated & (HOOK(record_align)() - 1));

  u32 node = teamId() % HOOK(team_slots)();
  if (!deposit(mine, originals, viewOf(head, records, node), &scratch.turns[node]))
    return 0;

  u32 *arrivals = scratch.arrivals;
#pragma nounroll
  for (u32 nodes = min(teamCount(), HOOK(team_slots)()), spacing = 1;; spacing *= arity) {
    node /= arity;
    const u32 first = node * arity, children = min(arity, nodes - first);
    deviceFence();
    if (fetchAdd(&arrivals[node], 1) != children - 1)
      return 0;
    poke(&arrivals[node], 0u);
    deviceFence();

    // The private copies have been deposited, so they are free to hold the running result.
    HOOK(destroy)(mine);
    HOOK(copy)(mine, viewOf(head, records, first * spacing), originals);
    HOOK(destroy)(head);
    for (u32 child = 1; child < children; child++) {
      HOOK(combine)(mine, viewOf(next, records, (first + child) * spacing));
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

// In SPMD mode every thread gets here and thread 0 has the team's value. In generic mode only the main thread does.
extern "C" u32 ENTRY(reduce_teams)(List mine, List originals, char *allocated) {
  const List head = HOOK(new_list)(), next = HOOK(new_list)();
  if (HOOK(is_spmd)() && threadId() != 0)
    return 0;
  return reduceTeams(mine, originals, allocated, head, next);
}
