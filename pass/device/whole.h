// What the teams of a launch share when they stand in for the one team of a `target parallel for`.
//
// Such a kernel gets several teams only as an SPMD one whose region has the whole block. With one team it can be in any
// mode. No team ever waits for one that has not started.
#pragma once

#include "meeting.h"

// What `team_entry` holds, unless the team was the last to check in. Then it holds the launch's entry of the pool.
constexpr u32 NotLast = PoolEntries, NotCheckedIn = PoolEntries + 1;

// For one thread, once a barrier has followed the team's writes. Teams with no iterations check in too, or one that
// starts late could find the loop's bound changed by the result.
INLINE void checkIn(u32 entry) {
  poke(HOOK(team_entry)(), arriveLast(pool().entries[entry].arrivals, teamCount()) ? entry : NotLast);
}

// A generic kernel calls these before and after its region. Only the last team runs the code that follows it.
extern "C" void ENTRY(before_sequel)() { poke(HOOK(team_entry)(), NotCheckedIn); }

extern "C" bool ENTRY(runs_sequel)() {
  if (teamCount() == 1)
    return true;
  // The loop has no iterations, or nothing to combine.
  if (peek(HOOK(team_entry)()) == NotCheckedIn) {
    checkIn(claimEntry());
    if (const u32 entry = peek(HOOK(team_entry)()); entry != NotLast)
      releaseEntry(entry);
  }
  return peek(HOOK(team_entry)()) != NotLast;
}
