// Where the teams of a launch bring their values together: slots in global memory, which are the leaves of a tree.
#pragma once

#include "scratch.h"
#include "team.h"

extern "C" {
CONSTANT u32 HOOK(team_slots)();
CONSTANT u32 HOOK(arity)();
// Whether the teams' slots fit the pool. If not, the host runtime allocates them for each launch.
CONSTANT u32 HOOK(pooled)();
CONSTANT u64 HOOK(record_align)();
// A shared word in which thread 0 passes a pool entry to its team.
CONSTANT u32 *HOOK(team_entry)();
}

struct Meeting {
  Scratch &scratch;
  char *records;

  INLINE Meeting at(u32 entry, char *allocated) {
    Scratch &scratch = pool().entries[entry];
    return {scratch, HOOK(pooled)() ? scratch.records : allocated + (-(u64)allocated & (HOOK(record_align)() - 1))};
  }
};

INLINE u32 usedSlots() { return min(teamCount(), HOOK(team_slots)()); }
INLINE u32 ownSlot() { return teamId() % HOOK(team_slots)(); }
// How many earlier teams have the same slot.
INLINE u32 ownTurn() { return teamId() / HOOK(team_slots)(); }

// Like the stock runtime, this relies on the GPU starting teams in order.
INLINE void awaitTurn(Meeting meeting) {
  while (peek(&meeting.scratch.turns[ownSlot()]) != ownTurn())
    ;
  deviceFence();
}

// Brings the team's value to its slot, after the earlier teams'. `put` gets whether the team is the slot's first.
// Returns whether it was the last.
template <class Put> INLINE bool deposit(Meeting meeting, Put put) {
  const bool last = teamCount() - teamId() <= HOOK(team_slots)();
  u32 *turn = &meeting.scratch.turns[ownSlot()];
  if (ownTurn() == 0) {
    put(true);
  } else {
    awaitTurn(meeting);
    poke(turn, 0u);
    put(false);
  }
  if (!last) {
    deviceFence();
    poke(turn, ownTurn() + 1);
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

// For the last team of each slot. Whichever completes a node of the tree calls `fold(first, spacing, children)`, which
// leaves the result of those slots in the first. The team that completes the root gets true, with the result in slot 0.
template <class Fold> INLINE bool climb(Meeting meeting, Fold fold) {
  const u32 arity = HOOK(arity)();
  u32 *arrivals = meeting.scratch.arrivals;
#pragma nounroll
  for (u32 nodes = usedSlots(), node = ownSlot(), spacing = 1; nodes > 1; spacing *= arity) {
    node /= arity;
    const u32 first = node * arity, children = min(arity, nodes - first);
    if (!arriveLast(&arrivals[node], children))
      return false;
    fold(first * spacing, spacing, children);
    nodes = (nodes + arity - 1) / arity;
    arrivals += nodes;
  }
  return true;
}
