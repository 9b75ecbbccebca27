// Global memory that one launch has to itself, with no allocation and no help from the host.
//
// The program has one pool, with an entry for every grid that a GPU can run at once. The teams of a launch find their
// entry by %gridid, and the last of them returns it with its counters back at zero.
#pragma once

#include "team.h"

constexpr u32 MaxTeamSlots = contract::MAX_TEAM_SLOTS;
constexpr u32 PooledBytes = contract::POOLED_BYTES;
constexpr u32 PoolEntries = 128;

struct Scratch {
  // For each slot, how many teams have put their value there.
  u32 turns[MaxTeamSlots];
  // For each node of the tree over the slots, how many of its children are done. A node has at least 4.
  u32 arrivals[MaxTeamSlots / 2];
  alignas(256) char records[PooledBytes];
};

struct Owners {
  // The low half is the launch that owns the entry, or 0. The high half counts the running launches that wanted this
  // entry and had to take another.
  u64 states[PoolEntries];
  u32 lock;
};

struct Pool {
  Owners owners;
  Scratch entries[PoolEntries];
};
constexpr u64 OneDisplaced = 1ul << 32;

// Files built by different releases meet in one program: a change of layout or protocol needs a new name.
extern "C" {
__attribute__((weak, visibility("hidden"), address_space(1))) Pool __warpfold_pool_v1 = {};
}

INLINE Pool &pool() { return *(Pool *)&__warpfold_pool_v1; }
INLINE u32 launchId() { return __nvvm_read_ptx_sreg_gridid() | 1u << 31; }
INLINE u32 homeEntry() { return launchId() % PoolEntries; }

INLINE u32 findOwnEntry(Owners &owners) {
  u32 entry = 0;
#pragma nounroll
  while (entry < PoolEntries && u32(peek(&owners.states[entry])) != launchId())
    entry++;
  return entry;
}

// Called with the lock held, by the first team of a launch whose own entry is in use.
INLINE u32 claimOtherEntry(Owners &owners) {
  u64 *home = &owners.states[homeEntry()];
  for (;;) {
    const u64 state = peek(home);
    if (u32(state) == launchId() || (u32(state) == 0 && replace(home, state, state | launchId())))
      return homeEntry();
    // While this count is above 0, no other team of this launch can take the entry without the lock.
    if (u32(state) != 0 && replace(home, state, state + OneDisplaced))
      break;
  }
#pragma nounroll
  for (u32 entry = homeEntry();;) {
    entry = (entry + 1) % PoolEntries;
    if (replace(&owners.states[entry], 0ul, u64(launchId())))
      return entry;
  }
}

extern "C" u32 ENTRY(claim_other)(Owners &owners) {
  for (;;) {
    u32 entry = findOwnEntry(owners);
    if (entry == PoolEntries && replace(&owners.lock, 0u, 1u)) {
      deviceFence();
      entry = findOwnEntry(owners);
      if (entry == PoolEntries)
        entry = claimOtherEntry(owners);
      deviceFence();
      exchange(&owners.lock, 0u);
    }
    if (entry != PoolEntries)
      return entry;
  }
}

extern "C" u32 HOOK(claim_other)(Owners &owners);

// Gives every team of a launch the same entry. That takes one atomic operation unless two launches want the same one.
INLINE u32 claimEntry(Owners &owners = pool().owners) {
  const u64 state = swapIf(&owners.states[homeEntry()], 0ul, u64(launchId()));
  return state == 0 || u32(state) == launchId() ? homeEntry() : HOOK(claim_other)(owners);
}

INLINE void releaseEntry(u32 entry, Owners &owners = pool().owners) {
  deviceFence();
  fetchAdd(&owners.states[entry], -u64(launchId()));
  if (entry != homeEntry())
    fetchAdd(&owners.states[homeEntry()], -OneDisplaced);
}
