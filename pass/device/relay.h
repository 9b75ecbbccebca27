// Small integer arrays that the teams of a launch add up in global memory, for the last team to fold into the
// originals.
//
// An original is then read and written once and with no atomics, so the host may keep it in pinned memory. A launch
// owns a relay as it does an entry of scratch.h's pool, and returns it with every cell back at zero.
#pragma once

#include "bins.h"
#include "meeting.h"

struct Relay {
  u32 arrivals;
  alignas(128) char cells[contract::STAGING_SLOT_BYTES];
};

// A change of layout or protocol needs a new name in src/passes/reduce/relay.rs.
struct Relays {
  Owners owners;
  Relay entries[PoolEntries];
};
static_assert(sizeof(Relays) <= contract::RELAYS_BYTES);

extern "C" CONSTANT Relays *HOOK(relays)();

INLINE Relay &relayOf(char *cells) { return *reinterpret_cast<Relay *>(cells - __builtin_offsetof(Relay, cells)); }
INLINE u64 fromThreadZero(u64 value) {
  return fromLeader(value, {threadId(), blockSize()}, []() INLINE_LAMBDA { __syncthreads(); });
}

// Every thread of every team makes the following calls, once. This gives the launch's cells, if it wants any.
extern "C" char *ENTRY(join_relay)(u32 wanted) {
  if (!wanted)
    return HOOK(relays)()->entries[0].cells;
  return HOOK(relays)()->entries[fromThreadZero(threadId() == 0 ? claimEntry(HOOK(relays)()->owners) : 0)].cells;
}

// Gives whether this team is the last to have added to the cells. Only that one goes on.
extern "C" u32 ENTRY(arrive_at_relay)(char *cells, u32 wanted) {
  if (!wanted)
    return 0;
  __syncthreads();
  return fromThreadZero(threadId() == 0 && arriveLast(&relayOf(cells).arrivals, teamCount()));
}

// For each array.
extern "C" void ENTRY(empty_relay)(char *cells, char *original, u32 count) {
  foldIntoOriginal(original, count, cellBytes(), 0, [&](u32 at) INLINE_LAMBDA {
    return cellBytes() == 8 ? exchange((u64 *)cells + at, 0ul) : exchange((u32 *)cells + at, 0u);
  });
  __syncthreads();
}

extern "C" void ENTRY(leave_relay)(char *cells) {
  if (threadId() == 0)
    releaseEntry(&relayOf(cells) - HOOK(relays)()->entries, HOOK(relays)()->owners);
}
