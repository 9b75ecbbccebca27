// Reductions of objects, which must stay where they were constructed.
//
// No thread can read another's stack, so `place` gives some private copies a home in a slot before they are
// constructed, by pointing `mine` at it. The others are combined into those. No further object is ever made.
//
// `reduce` returns 1 in one thread, with `mine` pointing at the result. That thread folds it into the original and
// calls `finish`. Between them, the two destroy every copy.
#pragma once

#include "meeting.h"
#include "team.h"

extern "C" {
// Keeps a generic kernel generic. OpenMPOpt would have thread 0 alone write a copy that may not be on the stack.
void HOOK(sequential_only)();
}

// What `place` leaves for the other two. The plugin reserves the space.
struct Placement {
  Slots slots;
  // Within a team, its size.
  u32 threads;
  // Across teams, whether all threads run the teams region and use the team's one copy.
  bool allShare;
};
static_assert(sizeof(Placement) <= 8 * contract::PLACEMENT_WORDS && alignof(Placement) <= 8);

// Within a team, the first threads have a slot each.
extern "C" void ENTRY(place_objects)(List mine, Placement &placement, char *, char) {
  placement.threads = HOOK(threads)();
  if (placement.threads == 1)
    return HOOK(sequential_only)();
  // The slots may have served another site, whose copies must all have gone.
  syncTeam(placement.threads);
  placement.slots = Slots::acquire(placement.threads);
  if (threadId() < HOOK(slot_count)())
    viewOf(mine, placement.slots.records, threadId());
}

extern "C" u32 ENTRY(reduce_objects)(List mine, Placement &placement) {
  const List slot = HOOK(new_list)();
  const u32 threads = placement.threads, thread = threadId(), slots = min(HOOK(slot_count)(), threads);
  if (threads == 1)
    return 1;
  syncTeam(threads);
#pragma nounroll
  for (u32 first = slots; first < threads; first += slots) {
    if (thread - first < slots)
      HOOK(combine)(viewOf(slot, placement.slots.records, thread - first), mine);
    syncTeam(threads);
  }
#pragma nounroll
  for (u32 delta = 1; delta < slots; delta *= 2) {
    if ((thread & (2 * delta - 1)) == 0 && thread + delta < slots)
      HOOK(combine)(mine, viewOf(slot, placement.slots.records, thread + delta));
    syncTeam(threads);
  }
  if (thread != 0)
    HOOK(destroy)(mine);
  if (Slots::inArena())
    syncTeam(threads);
  return thread == 0;
}

extern "C" void ENTRY(finish_objects)(List mine, Placement &placement) {
  HOOK(destroy)(mine);
  if (placement.threads != 1)
    placement.slots.unlock();
}

// Across teams, every team's copy has a slot. The first teams' copies stay there and collect those of later teams,
// which live in a second row of slots, one team after another.

INLINE Meeting meetingOf(const Placement &placement) {
  return {pool().entries[placement.slots.entry], placement.slots.records};
}

extern "C" void ENTRY(reduce_teams_place)(List mine, Placement &placement, char *allocated, char allShare) {
  placement.allShare = allShare;
  u32 entry = 0;
  if (leadsSequentialCode()) {
    entry = claimEntry();
    if (ownTurn() > 1)
      awaitTurn(Meeting::at(entry, allocated));
  }
  if (allShare) {
    if (leadsSequentialCode())
      *HOOK(team_entry)() = entry;
    __syncthreads();
    entry = *HOOK(team_entry)();
  }
  placement.slots = {Meeting::at(entry, allocated).records, entry};
  if (leadsSequentialCode() || allShare)
    viewOf(mine, placement.slots.records, ownSlot() + (ownTurn() == 0 ? 0 : HOOK(team_slots)()));
}

extern "C" u32 ENTRY(reduce_teams_objects)(List mine, Placement &placement) {
  const List into = HOOK(new_list)(), from = HOOK(new_list)();
  if (placement.allShare)
    __syncthreads();
  if (!leadsSequentialCode()) {
    if (!placement.allShare)
      HOOK(destroy)(mine);
    return 0;
  }
  const Meeting meeting = meetingOf(placement);
  const auto absorb = [&](u32 slot, List other) INLINE_LAMBDA {
    HOOK(combine)(viewOf(into, meeting.records, slot), other);
    HOOK(destroy)(other);
  };
  const auto put = [&](bool isInPlace) INLINE_LAMBDA {
    if (!isInPlace)
      absorb(ownSlot(), mine);
  };
  const auto fold = [&](u32 first, u32 spacing, u32 children) INLINE_LAMBDA {
#pragma nounroll
    for (u32 child = 1; child < children; child++)
      absorb(first, viewOf(from, meeting.records, first + child * spacing));
  };
  if (!deposit(meeting, put) || !climb(meeting, fold))
    return 0;
  viewOf(mine, meeting.records, 0);
  return 1;
}

extern "C" void ENTRY(reduce_teams_finish)(List mine, Placement &placement) {
  HOOK(destroy)(mine);
  releaseEntry(placement.slots.entry);
}
