// Floating-point arrays that the lanes of a warp share, with results that repeat bit for bit.
//
// The arrays of a construct lie end to end, an element to a cell. Each warp has its own cells, with as many columns as
// fit, and a lane keeps to one column. The n-th call of `update_bins` in a lane meets the n-th call in each other lane,
// wherever in the code that is, and lanes that want one cell take it in the order of their numbers. A lane that has
// finished keeps calling until all have. So timing decides neither which updates meet nor their order.
//
// Columns, warps and teams are then folded in a fixed order, through a record for each team in the arena of sections.h.
#pragma once

#include "sections.h"

// The plugin fills in all three.
struct BinArray {
  char *original;
  // The cell after its last.
  u64 end;
  u64 elementSize;
};
static_assert(sizeof(BinArray) == 8 * contract::BIN_ARRAY_WORDS);

// What `place_bins` leaves for the others. The plugin reserves the space.
struct Bins {
  // A header, and then the records. With the cells in shared memory, a team asks for it only at the end.
  char *block;
  // Otherwise they are in the team's record, and this is the warp's first.
  char *inArena;
  u32 cells, recordBytes;
  // The teams that get iterations, and the warps of one that have cells of their own. If that is 1, they take turns.
  u32 members, copies;
  // A cell has 2^shift columns. This is the lane's first place in shared memory, and the earlier lanes of its column.
  u32 shift, first, earlier;
  bool isShared;
};
static_assert(sizeof(Bins) <= 8 * contract::BINS_WORDS);

// A thread has the loads of all a node's children in flight.
constexpr u32 BinsArity = 12, MostBinTeams = 3200;
// The threads that a multiprocessor holds of a kernel that holds back a batch of updates.
constexpr u32 ResidentThreads = 768;
constexpr u32 ColumnForEachLane = 5;
static_assert(MostBinTeams / (BinsArity - 1) + 4 <= sizeof(GridHeader) / sizeof(u32));

INLINE u32 warpCount() { return (blockSize() + WarpSize - 1) / WarpSize; }
INLINE u32 warpId() { return threadId() / WarpSize; }
INLINE u64 cellBytes() { return HOOK(record_size)(); }
INLINE u64 blockBytes(const Bins &bins) { return gridHeaderBytes() + u64(bins.members) * bins.recordBytes; }
INLINE char *recordOf(const Bins &bins, u32 team) { return bins.block + gridHeaderBytes() + team * bins.recordBytes; }

// Every team lengthens the fold, and a last wave that is only part full takes about as long as a full one.
INLINE u32 wantedTeams() {
  const u32 wave = __nvvm_read_ptx_sreg_nsmid() * ((ResidentThreads - 1) / blockSize() + 1);
  return min(teamCount() < 4 * wave ? min(teamCount(), wave) : 4 * wave, MostBinTeams);
}

INLINE u32 arrayOf(const BinArray *arrays, u32 cell) {
  u32 array = 0;
  for (u32 at = 1; at < HOOK(section_count)(); at++)
    array += cell >= arrays[at - 1].end;
  return array;
}

INLINE void joinTeams(Bins &bins) {
  const u64 joined = threadId() == 0 ? u64(joinLaunch(blockBytes(bins), bins.members / (BinsArity - 1) + 4, 0)) : 0;
  bins.block = (char *)fromLeader(joined, {threadId(), blockSize()}, []() INLINE_LAMBDA { __syncthreads(); });
}

// Every thread of the block calls this before the loop. Gives the number of teams that may have iterations.
extern "C" u32 ENTRY(place_bins)(const BinArray *arrays, Bins &bins) {
  const u64 cells = arrays[HOOK(section_count)() - 1].end, bytes = aligned((cells ? cells : 1) * cellBytes());
  const u32 room = HOOK(dynamic_bytes)() < HOOK(shared_end)() ? 0 : HOOK(slot_count)(), lane = threadId() % WarpSize;
  bins.cells = cells;
  bins.isShared = room != 0 && cells * warpCount() <= room;
  bins.copies = bytes * warpCount() <= ArenaBytes - gridHeaderBytes() ? warpCount() : 1;
  const u64 recordBytes = bins.isShared ? bytes : bytes * bins.copies;
  bins.members = recordsFor(recordBytes, gridHeaderBytes(), wantedTeams(), 1, threadId() == 0);
  bins.recordBytes = recordBytes;

  u32 lanes = ~0u;
  bins.shift = 0;
  constexpr u32 FirstColumn[ColumnForEachLane] = {0x55555555, 0x11111111, 0x01010101, 0x00010001, 1};
#pragma unroll
  for (const u32 half : FirstColumn)
    if (bins.isShared && bins.cells * warpCount() << (bins.shift + 1) <= room)
      bins.shift++, lanes = half;
  const u32 column = lane & ((1u << bins.shift) - 1);
  bins.earlier = lanes << column & ((1u << lane) - 1);
  bins.first = (warpId() * bins.cells << bins.shift) + column;
  bins.block = bins.inArena = nullptr;
  if (teamId() >= bins.members)
    return bins.members;

  const auto clear = [&](char *places) INLINE_LAMBDA {
    const u32 each = bins.cells << bins.shift;
#pragma nounroll
    for (u32 copy = 0; copy < bins.copies; copy++, places += each * cellBytes())
#pragma nounroll
      for (u32 at = threadId(); at < each; at += blockSize())
        storeNumber(places + at * cellBytes(), cellBytes(), HOOK(identity)(arrayOf(arrays, at >> bins.shift)));
  };
  if (bins.isShared) {
    clear(HOOK(shared_slots)());
    __syncthreads();
    return bins.members;
  }
  joinTeams(bins);
  clear(recordOf(bins, teamId()));
  bins.inArena = recordOf(bins, teamId()) + (bins.copies == 1 ? 0 : warpId()) * bins.cells * cellBytes();
  if (threadId() == 0)
    poke(HOOK(team_word)(), 0ul);
  __syncthreads();
  while (bins.copies == 1 && peek(HOOK(team_word)()) != warpId())
    ;
  __nvvm_membar_cta();
  return bins.members;
}

// One meeting of a warp's lanes. Gives whether they have all finished.
INLINE bool meet(const Bins &bins, u32 array, u32 cell, u64 value, bool isActive, bool hasFinished) {
  const auto shared = [&]() INLINE_LAMBDA {
    return HOOK(shared_slots)() + (bins.first + (cell << bins.shift)) * u32(cellBytes());
  };
  if (bins.shift == ColumnForEachLane) {
    if (isActive)
      HOOK(combine_element)(array, shared(), (char *)&value);
    return true;
  }
  // Lanes that a last warp lacks count as exited. With a mask that is not a constant, ptxas checks it at every step.
  constexpr u32 mask = ~0u;
  u32 before = __nvvm_vote_ballot_sync(mask, isActive);
  if (before == 0)
    return __nvvm_vote_all_sync(mask, hasFinished);

  // `match.any` is slower. Lanes whose different cells have one key only take longer.
  const u32 key = cell ^ cell >> 8;
  before &= bins.earlier;
#pragma unroll
  for (u32 bit = 0; bit < 8; bit++) {
    // The product has a bit of the key at the top of each byte, and `prmt` fills a word with one of those.
    const u32 own = __nvvm_prmt((key >> (bit & 4) & 15) * 0x10204080, 0, 0x8888 + 0x1111 * (bit & 3));
    before &= ~(own ^ __nvvm_vote_ballot_sync(mask, own));
  }
  const auto takeTurns = [&](char *place) INLINE_LAMBDA {
    int turn = isActive ? __builtin_popcount(before) : -1;
#pragma nounroll
    do {
      if (turn == 0)
        HOOK(combine_element)(array, place, (char *)&value);
      __nvvm_bar_warp_sync(mask);
    } while (__nvvm_vote_any_sync(mask, --turn >= 0));
  };
  if (bins.isShared)
    takeTurns(shared());
  else
    takeTurns(bins.inArena + cell * cellBytes());
  return false;
}

extern "C" void ENTRY(update_bins)(const Bins &bins, u32 array, u32 cell, u64 value, u32 isActive) {
  meet(bins, array, cell, value, isActive, false);
}

// Combines `count` numbers in order. The loads of a group overlap.
template <class Place> INLINE u64 foldCells(u32 array, u32 count, Place place) {
  constexpr u32 Group = BinsArity;
  u64 total = HOOK(identity)(array);
#pragma nounroll
  for (u32 done = 0; done < count; done += Group) {
    u64 values[Group];
#pragma unroll
    for (u32 at = 0; at < Group; at++)
      values[at] = loadNumber(place(min(done + at, count - 1)), cellBytes());
#pragma unroll
    for (u32 at = 0; at < Group; at++) {
      values[at] = done + at < count ? values[at] : HOOK(identity)(array);
      HOOK(combine_element)(array, (char *)&total, (char *)&values[at]);
    }
  }
  return total;
}

// Leaves in `into` the fold of each cell's `count` numbers, which `place` finds from the cell and a number below that.
template <class Place>
INLINE void foldAll(const BinArray *arrays, const Bins &bins, char *into, u32 count, Place place) {
#pragma nounroll
  for (u32 cell = threadId(); cell < bins.cells; cell += blockSize()) {
    const u64 total = foldCells(arrayOf(arrays, cell), count, [&](u32 at) INLINE_LAMBDA { return place(cell, at); });
    storeNumber(into + cell * cellBytes(), cellBytes(), total);
  }
  __syncthreads();
}

// Every thread of the block calls this after the loop. The team that completes the tree folds it into the originals.
extern "C" void ENTRY(reduce_bins)(const BinArray *arrays, Bins &bins) {
  if (teamId() >= bins.members)
    return;
  while (!meet(bins, 0, 0, 0, false, true))
    ;
  if (!bins.isShared && bins.copies == 1 && threadId() % WarpSize == 0) {
    __nvvm_membar_cta();
    poke<u64>(HOOK(team_word)(), warpId() + 1);
  }
  __syncthreads();
  if (bins.isShared)
    joinTeams(bins);
  char *const own = recordOf(bins, teamId());
  const char *const copies = bins.isShared ? HOOK(shared_slots)() : own;
  foldAll(arrays, bins, own, bins.copies << bins.shift, [&](u32 cell, u32 at) INLINE_LAMBDA {
    // Neighbouring cells start at different columns, which are in different banks.
    const u32 column = (at + cell) & ((1u << bins.shift) - 1);
    return copies + ((((at >> bins.shift) * bins.cells + cell) << bins.shift) + column) * cellBytes();
  });

  u32 *arrivals = reinterpret_cast<GridHeader *>(bins.block)->arrivals;
#pragma nounroll
  for (u32 nodes = bins.members, node = teamId(), spacing = 1; nodes > 1; spacing *= BinsArity) {
    node /= BinsArity;
    const u32 first = node * BinsArity, children = min(BinsArity, nodes - first);
    const bool isLast = threadId() == 0 && arriveLast(&arrivals[node], children);
    if (!fromLeader(isLast, {threadId(), blockSize()}, []() INLINE_LAMBDA { __syncthreads(); }))
      return;
    foldAll(arrays, bins, recordOf(bins, first * spacing), children, [&](u32 cell, u32 child) INLINE_LAMBDA {
      return recordOf(bins, (first + child) * spacing) + cell * cellBytes();
    });
    nodes = (nodes + BinsArity - 1) / BinsArity;
    arrivals += nodes;
  }
  for (u32 array = 0, start = 0; array < HOOK(section_count)(); start = arrays[array++].end)
#pragma nounroll
    for (u32 cell = start + threadId(); cell < arrays[array].end; cell += blockSize())
      HOOK(combine_element)(array, arrays[array].original + (cell - start) * arrays[array].elementSize,
                            recordOf(bins, 0) + cell * cellBytes());
  __syncthreads();
  if (threadId() == 0)
    leaveLaunch(bins.block, blockBytes(bins));
}
