// Floating-point arrays that the lanes of a warp share, with results that repeat bit for bit.
//
// The arrays of a construct lie end to end, an element to a cell. Each warp has its own cells, with as many columns as
// fit, and a lane keeps to one column. The n-th meeting of a lane is the n-th of each other lane, wherever in the code
// that is, and lanes that want one cell take it in the order of their numbers. A lane that has finished keeps meeting
// until all have. So timing decides neither which updates meet nor their order.
//
// Columns, warps and teams are then folded in a fixed order, through a record for each team in the arena of sections.h.
#pragma once

#include "sections.h"

extern "C" {
// Applies an array's operator to the bits of two numbers. With pointers to them, OpenMPOpt would take far longer.
CONSTANT u64 HOOK(combine_numbers)(u32 array, u64 left, u64 right);
// Whether all elements are `double`, and all updates add whole numbers below 2^32. The cells then hold integers.
CONSTANT char HOOK(counts)();
// The most updates that a thread holds back at once, and the registers that it is expected to have.
CONSTANT u32 HOOK(held_updates)();
CONSTANT u32 HOOK(registers)();
}

// The plugin fills in all three.
struct BinArray {
  char *original;
  // The cell after its last.
  u64 end;
  u64 elementSize;
};
static_assert(sizeof(BinArray) == 8 * contract::BIN_ARRAY_WORDS);

// The plugin fills in one for each update.
struct BinUpdate {
  // The array and its first cell.
  u32 array, start;
  // The element's offset in bytes is -1 if there is nothing to do.
  u32 elementSize, offset;
  u64 value;
};
static_assert(sizeof(BinUpdate) == 8 * contract::BIN_UPDATE_WORDS);

// What `place_bins` leaves for the others. The plugin reserves the space.
struct Bins {
  // A header, and then the records. With the cells in shared memory, a team asks for it only at the end.
  char *block;
  // Otherwise they are in the team's record, and this is the warp's first.
  char *inArena;
  u32 cells, recordBytes;
  // The teams that get iterations, and the warps of one that have cells of their own. If that is 1, they take turns.
  u32 members, copies;
  // A cell has 2^shift columns. This is the lane's first byte in shared memory, and the earlier lanes of its column.
  u32 shift, first, earlier;
  // The lane's index when it last had to find its turn, and that turn.
  u32 index;
  int turn;
  bool isShared;
};
static_assert(sizeof(Bins) <= 8 * contract::BINS_WORDS);

// A thread has the loads of all a node's children in flight.
constexpr u32 BinsArity = 12, MostBinTeams = 3200;
constexpr u32 ColumnForEachLane = 5;
static_assert(MostBinTeams / (BinsArity - 1) + 4 <= sizeof(GridHeader) / sizeof(u32));

INLINE u32 warpCount() { return (blockSize() + WarpSize - 1) / WarpSize; }
INLINE u32 warpId() { return threadId() / WarpSize; }
INLINE u64 cellBytes() { return HOOK(record_size)(); }
INLINE u64 blockBytes(const Bins &bins) { return gridHeaderBytes() + u64(bins.members) * bins.recordBytes; }
INLINE char *recordOf(const Bins &bins, u32 team) { return bins.block + gridHeaderBytes() + team * bins.recordBytes; }

// Every team lengthens the fold, and a last wave that is only part full takes about as long as a full one.
INLINE u32 wantedTeams() {
  // Each quarter of a multiprocessor has 16,384 registers for whole warps.
  const u32 resident = 16384 / WarpSize / HOOK(registers)() * 4 * WarpSize;
  const u32 wave = __nvvm_read_ptx_sreg_nsmid() * ((resident - 1) / blockSize() + 1);
  return min(teamCount() < 4 * wave ? min(teamCount(), wave) : 2 * wave, MostBinTeams);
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

// Lanes that a last warp lacks count as exited. With a mask that is not a constant, ptxas checks it at every step.
constexpr u32 AllLanes = ~0u;

// Warps that share one copy take turns. The team's word counts those that have finished, by atomics alone.
INLINE void awaitEarlierWarps() {
  while (threadId() % WarpSize == 0 && !replace<u64>(HOOK(team_word)(), warpId(), warpId()))
    ;
  __nvvm_membar_cta();
  __nvvm_bar_warp_sync(AllLanes);
}

INLINE void admitNextWarp() {
  __nvvm_bar_warp_sync(AllLanes);
  if (threadId() % WarpSize == 0) {
    __nvvm_membar_cta();
    fetchAdd<u64>(HOOK(team_word)(), 1);
  }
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
  bins.first = ((warpId() * bins.cells << bins.shift) + column) * cellBytes();
  bins.block = bins.inArena = nullptr;
  bins.index = ~0u, bins.turn = -1;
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
  if (bins.copies == 1)
    awaitEarlierWarps();
  return bins.members;
}

INLINE bool isActive(const BinUpdate &update) { return update.offset != ~0u; }
// In bytes from the first cell, were there one column.
INLINE u32 placeOf(const BinUpdate &update) {
  return update.start * u32(cellBytes()) + update.offset * (u32(cellBytes()) / update.elementSize);
}
INLINE char *inShared(const Bins &bins, u32 place) {
  return HOOK(shared_slots)() + (bins.first + (place << bins.shift));
}

INLINE void combineAt(char *place, u64 size, u32 array, u64 value) {
  storeNumber(place, size, HOOK(combine_numbers)(array, loadNumber(place, size), value));
}

// Calls `each` with those of `Count` numbers from `from` on that are below `end`, which is a constant once inlined.
template <u32 Count, class Each> INLINE void unrolled(u32 from, u32 end, Each each) {
  if (from < end)
    each(from);
  if constexpr (Count > 1)
    unrolled<Count - 1>(from + 1, end, each);
}

// With enough columns, and updates for a turn, this costs less than finding the lanes that want one cell.
INLINE bool meetsAtColumns(const Bins &bins) {
  return !HOOK(counts)() && bins.shift >= (HOOK(held_updates)() > 2 ? 2 : 4);
}

// A lane that has no turn passes -1.
template <class Work> INLINE void takeTurns(int turn, Work work) {
#pragma nounroll
  do {
    if (turn == 0)
      work();
    __nvvm_bar_warp_sync(AllLanes);
  } while (__nvvm_vote_any_sync(AllLanes, --turn >= 0));
}

// A meeting of lanes that take turns at their column, each for all its updates. Gives whether all have finished.
INLINE bool meetAtColumn(const Bins &bins, const BinUpdate *updates, u32 count) {
  constexpr u32 Most = contract::BIN_UPDATES, Together = 4;
  bool hasWork = false;
  unrolled<Most>(0, count, [&](u32 at) INLINE_LAMBDA { hasWork |= isActive(updates[at]); });
  const u32 working = __nvvm_vote_ballot_sync(AllLanes, hasWork);
  if (!hasWork && working == 0)
    return __nvvm_vote_all_sync(AllLanes, count == 0);

  // A lane loads several cells before it stores any. So an update includes those before it that the store overwrites.
  const u64 size = cellBytes();
  u64 values[Most], totals[Most];
  char *places[Most];
  unrolled<Most>(0, count, [&](u32 at) INLINE_LAMBDA {
    const BinUpdate &own = updates[at];
    places[at] = inShared(bins, isActive(own) ? placeOf(own) : 0);
    values[at] = HOOK(identity)(own.array);
    unrolled<Together>(at / Together * Together, at + 1, [&](u32 other) INLINE_LAMBDA {
      if (updates[other].array == own.array && updates[other].offset == own.offset)
        values[at] = HOOK(combine_numbers)(own.array, values[at], updates[other].value);
    });
  });
  takeTurns(hasWork ? __builtin_popcount(working & bins.earlier) : -1, [&]() INLINE_LAMBDA {
#pragma unroll
    for (u32 first = 0; first < Most; first += Together) {
      unrolled<Together>(first, count, [&](u32 at) INLINE_LAMBDA {
        totals[at] = HOOK(combine_numbers)(updates[at].array, loadNumber(places[at], size), values[at]);
      });
      unrolled<Together>(first, count, [&](u32 at) INLINE_LAMBDA {
        if (isActive(updates[at]))
          storeNumber(places[at], size, totals[at]);
      });
    }
  });
  return false;
}

// A meeting of lanes that take turns only where they want the same cell. Gives whether all have finished.
INLINE bool meetAtCell(Bins &bins, const BinUpdate &update, char *cell, bool hasFinished) {
  const u32 index = update.offset / update.elementSize;
  // Arrays often share an index, and the turns are then those of the last meeting.
  if (HOOK(section_count)() == 1 || !__nvvm_vote_all_sync(AllLanes, index == bins.index && !hasFinished)) {
    u32 before = __nvvm_vote_ballot_sync(AllLanes, isActive(update));
    if (!isActive(update) && before == 0)
      return __nvvm_vote_all_sync(AllLanes, hasFinished);
    // `match.any` is slower. Each product has four bits of a key at the tops of its bytes, and `prmt` fills a word with
    // one of those. Indices below 256 have different keys, and lanes whose different cells have one only take longer.
    constexpr u32 Spread = 0x10204080;
    const u32 halves[] = {update.offset * (Spread / update.elementSize), index / 16 * Spread};
    before &= bins.earlier;
#pragma unroll
    for (u32 bit = 0; bit < 8; bit++) {
      const u32 own = __nvvm_prmt(halves[bit / 4], 0, 0x8888 + 0x1111 * (bit % 4));
      before &= ~(own ^ __nvvm_vote_ballot_sync(AllLanes, own));
    }
    bins.index = index;
    bins.turn = isActive(update) ? __builtin_popcount(before) : -1;
  }
  takeTurns(bins.turn, [&]() INLINE_LAMBDA { combineAt(cell, cellBytes(), update.array, update.value); });
  return false;
}

// Integers give the same sum in any order. Shared memory has no quick atomic for 64 bits.
INLINE void countIn(char *cell, u32 more) {
  if (fetchAdd((u32 *)cell, more) > ~more)
    fetchAdd((u32 *)cell + 1, 1u);
}

extern "C" void ENTRY(update_bins)(Bins &kept, const BinUpdate *given, u32 count) {
  // OpenMPOpt takes long over each load.
  Bins bins = kept;
  BinUpdate updates[contract::BIN_UPDATES] = {};
  unrolled<contract::BIN_UPDATES>(0, count, [&](u32 at) INLINE_LAMBDA { updates[at] = given[at]; });
  const auto oneByOne = [&](auto cellAt) INLINE_LAMBDA {
    unrolled<contract::BIN_UPDATES>(0, count, [&](u32 at) INLINE_LAMBDA {
      if (!HOOK(counts)())
        meetAtCell(bins, updates[at], cellAt(placeOf(updates[at])), false);
      else if (isActive(updates[at]))
        countIn(cellAt(placeOf(updates[at])), __builtin_bit_cast(double, updates[at].value));
    });
  };
  if (meetsAtColumns(bins))
    meetAtColumn(bins, updates, count);
  else if (bins.isShared)
    oneByOne([&](u32 place) INLINE_LAMBDA { return inShared(bins, place); });
  else
    oneByOne([&](u32 place) INLINE_LAMBDA { return bins.inArena + place; });
  kept.index = bins.index, kept.turn = bins.turn;
}

// Combines `count` numbers in order. The loads of a group overlap.
template <u32 Group, class Load> INLINE u64 foldCells(u32 array, u32 count, Load load) {
  const u64 identity = HOOK(identity)(array);
  u64 total = identity;
#pragma nounroll
  for (u32 done = 0; done < count; done += Group) {
    u64 values[Group];
#pragma unroll
    for (u32 at = 0; at < Group; at++)
      values[at] = load(min(done + at, count - 1));
#pragma unroll
    for (u32 at = 0; at < Group; at++)
      total = HOOK(combine_numbers)(array, total, done + at < count ? values[at] : identity);
  }
  return total;
}

// Leaves in `into` the fold of each cell's `count` numbers, which `load` gives for the cell and a number below that.
template <u32 Group, class Load>
INLINE void foldAll(const BinArray *arrays, const Bins &bins, char *into, u32 count, Load load) {
#pragma nounroll
  for (u32 cell = threadId(); cell < bins.cells; cell += blockSize()) {
    const u64 total =
        foldCells<Group>(arrayOf(arrays, cell), count, [&](u32 at) INLINE_LAMBDA { return load(cell, at); });
    storeNumber(into + cell * cellBytes(), cellBytes(), total);
  }
  __syncthreads();
}

// `result` gives the bits for an element. The original may be across the bus, so a thread's loads overlap.
template <class Result> INLINE void foldIntoOriginal(char *original, u32 count, u64 size, u32 array, Result result) {
  constexpr u32 Group = 4;
#pragma nounroll
  for (u32 first = threadId(); first < count; first += Group * blockSize()) {
    u64 old[Group] = {}, results[Group] = {};
#pragma unroll
    for (u32 each = 0; each < Group; each++)
      if (const u32 at = first + each * blockSize(); at < count)
        old[each] = loadNumber(original + at * size, size), results[each] = result(at);
#pragma unroll
    for (u32 each = 0; each < Group; each++)
      if (const u32 at = first + each * blockSize(); at < count)
        storeNumber(original + at * size, size, HOOK(combine_numbers)(array, old[each], results[each]));
  }
}

// Every thread of the block calls this after the loop. The team that completes the tree folds it into the originals.
extern "C" void ENTRY(reduce_bins)(const BinArray *arrays, Bins &bins) {
  if (teamId() >= bins.members)
    return;
  // ptxas 12.4 crashes on an unused ballot of `false`, so it must not see that this is no update.
  const BinUpdate none = {0, 0, 4, u32(int(~HOOK(dynamic_bytes)()) >> 31), 0};
  while (!(meetsAtColumns(bins) ? meetAtColumn(bins, nullptr, 0) : meetAtCell(bins, none, bins.inArena, true)))
    ;
  if (!bins.isShared && bins.copies == 1)
    admitNextWarp();
  __syncthreads();
  if (bins.isShared)
    joinTeams(bins);
  char *const own = recordOf(bins, teamId());
  const auto foldCopies = [&](const char *copies) INLINE_LAMBDA {
    foldAll<4>(arrays, bins, own, bins.copies << bins.shift, [&](u32 cell, u32 at) INLINE_LAMBDA {
      // Neighbouring cells start at different columns, which are in different banks.
      const u32 column = (at + cell) & ((1u << bins.shift) - 1);
      const u32 place = (((at >> bins.shift) * bins.cells + cell) << bins.shift) + column;
      const u64 bits = loadNumber(copies + place * u32(cellBytes()), cellBytes());
      return HOOK(counts)() ? __builtin_bit_cast(u64, double(bits)) : bits;
    });
  };
  bins.isShared ? foldCopies(HOOK(shared_slots)()) : foldCopies(own);

  u32 *arrivals = reinterpret_cast<GridHeader *>(bins.block)->arrivals;
#pragma nounroll
  for (u32 nodes = bins.members, node = teamId(), spacing = 1; nodes > 1; spacing *= BinsArity) {
    node /= BinsArity;
    const u32 first = node * BinsArity, children = min(BinsArity, nodes - first);
    const bool isLast = threadId() == 0 && arriveLast(&arrivals[node], children);
    if (!fromLeader(isLast, {threadId(), blockSize()}, []() INLINE_LAMBDA { __syncthreads(); }))
      return;
    foldAll<BinsArity>(arrays, bins, recordOf(bins, first * spacing), children, [&](u32 cell, u32 child) INLINE_LAMBDA {
      return loadNumber(recordOf(bins, (first + child) * spacing) + cell * cellBytes(), cellBytes());
    });
    nodes = (nodes + BinsArity - 1) / BinsArity;
    arrivals += nodes;
  }
  for (u32 array = 0, start = 0; array < HOOK(section_count)(); start = arrays[array++].end)
    foldIntoOriginal(
        arrays[array].original, arrays[array].end - start, arrays[array].elementSize, array,
        [&](u32 at) INLINE_LAMBDA { return loadNumber(recordOf(bins, 0) + (start + at) * cellBytes(), cellBytes()); });
  __syncthreads();
  if (threadId() == 0)
    leaveLaunch(bins.block, blockBytes(bins));
}
