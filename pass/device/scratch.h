// Global memory that one launch has to itself, with no allocation and no help from the host.
//
// The program has one pool, with an entry for every grid that a GPU can run at once. The teams of a launch find their
// entry by %gridid, and the last of them returns it with its counters back at zero.
#pragma once

#include "team.h"

// src/reduce/plan.rs has the same two limits.
constexpr u32 MaxTeamSlots = 1024;
constexpr u32 PooledBytes = 64 * 1024;
constexpr u32 PoolEntries = 128;

struct Scratch {
  // For each slot, how many teams have put their value there.
  u32 turns[MaxTeamSlots];
  // For each node of the tree over the slots, how many of its children are done. A node has at least 4.
  u32 arrivals[MaxTeamSlots / 2];
  alignas(256) char records[PooledBytes];
};

struct Pool {
  // 0 marks a free entry.
  u32 owners[PoolEntries];
  u32 lock;
  // How many launches hold an entry other than their first choice.
  u32 displaced;
  Scratch entries[PoolEntries];
};

// Files built by different releases meet in one program: a change of layout or protocol needs a new name.
extern "C" {
__attribute__((weak, visibility("hidden"), address_space(1))) Pool __warpfold_pool_v1 = {};
}

INLINE Pool &pool() { return *(Pool *)&__warpfold_pool_v1; }
INLINE u32 launchId() { return __nvvm_read_ptx_sreg_gridid() | 1u << 31; }
INLINE u32 homeEntry() { return launchId() % PoolEntries; }

// The entry whose owner is `owner`, searching from this launch's first choice, or PoolEntries.
INLINE u32 findEntry(u32 owner, u32 tries) {
#pragma nounroll
  for (u32 step = 0; step < tries; step++)
    if (const u32 entry = (homeEntry() + step) % PoolEntries; peek(&pool().owners[entry]) == owner)
      return entry;
  return PoolEntries;
}

INLINE u32 findOwnEntry() { return findEntry(launchId(), peek(&pool().displaced) ? PoolEntries : 1); }

// Claims happen under the lock, after a second look, so all teams of a launch agree on one entry.
INLINE u32 claimEntry() {
  for (;;) {
    u32 entry = findOwnEntry();
    if (entry == PoolEntries && peek(&pool().lock) == 0 && replace(&pool().lock, 0u, 1u)) {
      deviceFence();
      entry = findOwnEntry();
      if (entry == PoolEntries && (entry = findEntry(0, PoolEntries)) != PoolEntries) {
        if (entry != homeEntry())
          fetchAdd(&pool().displaced, 1);
        deviceFence();
        poke(&pool().owners[entry], launchId());
        deviceFence();
      }
      exchange(&pool().lock, 0u);
    }
    if (entry != PoolEntries)
      return entry;
  }
}

INLINE void releaseEntry(u32 entry) {
  deviceFence();
  poke(&pool().owners[entry], 0u);
  if (entry != homeEntry())
    fetchAdd(&pool().displaced, -1u);
}
