// Gives each iteration of a distributed loop, a row, as many threads as its inner loops can use.
//
// A row's threads are an aligned group of lanes, whose number is a power of two, or the whole block. The choice depends
// only on the launch shape and the rows' lengths, so results repeat bit for bit. src/passes/rows makes the hooks.
#pragma once

#include "team.h"

extern "C" {
u64 HOOK(row_count)(void *parameters);
// An estimate of the iterations in the row's longest loop.
u32 HOOK(row_length)(void *parameters, u64 row);
// For each thread of a team that has `count` rows.
void HOOK(run_rows)(void *parameters, u64 first, u32 count, u32 lanes);
void HOOK(shuffle_from)(List into, List from, u32 mask, u32 lane);
}

// In place of a number of lanes.
constexpr u32 WholeBlock = 0;

constexpr u32 NoRow = ~0u;
// From this length on, a row keeps a block busy.
constexpr u32 LongRow = 2048;

extern "C" u32 ENTRY(row_rank)(u32 lanes) { return lanes == WholeBlock ? threadId() : threadId() & (lanes - 1); }
extern "C" u32 ENTRY(row_width)(u32 lanes) { return lanes == WholeBlock ? blockSize() : lanes; }

// Calls `step` with a mask that names this thread's group. A warp's groups are all of one size, so those that are here
// together can take the step together, and ptxas then need not compare their masks.
template <class Step> INLINE void inGroup(u32 lanes, Step step) {
  if (lanes == 1)
    return;
  u32 present;
  asm volatile("activemask.b32 %0;" : "=r"(present));
  if (present == ~0u) {
    step(~0u);
    // Keeps LLVM from joining the two calls.
    asm volatile("");
  } else {
    step(~0u >> (WarpSize - lanes) << (threadId() % WarpSize & -lanes));
  }
}

extern "C" void ENTRY(sync_row)(u32 lanes) {
  if (lanes == WholeBlock)
    __syncthreads();
  else
    inGroup(lanes, [](u32 mask) INLINE_LAMBDA { __nvvm_bar_warp_sync(mask); });
}

INLINE u32 lanesWhere(bool condition) { return __nvvm_vote_ballot_sync(~0u, condition); }

// The longest row that suits these lanes. Very few use only a part of what they fetch, so each gets less.
INLINE u32 reach(u32 lanes, u32 share) { return lanes * (lanes < 4 ? share : 2 * share); }

// The fewest lanes that suit three rows in four, and leave no lane without a row.
INLINE u32 chooseLanes(u32 length, u32 rows, u32 share) {
  u32 lanes = WarpSize >> (32 - __builtin_clz(2 * rows - 1) - 1);
#pragma nounroll
  while (lanes < WarpSize && u32(__builtin_popcount(lanesWhere(length > reach(lanes, share)))) > rows / 4)
    lanes *= 2;
  return lanes;
}

// How many iterations repay a thread's part in a row: among some lanes, and in the block.
struct Shares {
  u32 lane, block;

  // The length from which a row gets the block. Where warps have few rows each, many would wait for the rest.
  __attribute__((always_inline)) u32 longRow(bool areFew) const {
    return areFew ? min(LongRow, 2 * block * blockSize()) : LongRow;
  }
};

// The same for rows of one length. It may also give `WholeBlock`.
INLINE u32 chooseEvenLanes(u32 length, u64 all, Shares shares) {
  const u64 threads = u64(teamCount()) * blockSize();
  // Iterations that store run one after another, so a warp's last row takes longer.
  const bool areFew = all < (shares.lane == 1 ? 8 : 2) * (threads / WarpSize);
  if (length >= shares.longRow(areFew) || (all <= teamCount() && length > WarpSize * shares.block))
    return WholeBlock;
  u32 lanes = 1;
#pragma nounroll
  while (lanes < WarpSize && (length > reach(lanes, shares.lane) || (length > lanes && 2 * lanes * all <= threads)))
    lanes *= 2;
  return lanes;
}

// Deals the rows out among the groups of the whole grid.
INLINE void runEvenRows(void *parameters, u64 all, u32 lanes) {
  __builtin_assume(lanes != WholeBlock);
  const u32 shift = 31 - __builtin_clz(lanes), groups = blockSize() >> shift;
#pragma nounroll
  for (u64 row = u64(teamId()) * groups + (threadId() >> shift); row < all; row += u64(teamCount()) * groups)
    HOOK(run_rows)(parameters, row, 1, lanes);
}

// A team's rows, which it numbers from 0.
struct Rows {
  void *parameters;
  u64 start;

  __attribute__((always_inline)) u32 length(u32 row) const { return HOOK(row_length)(parameters, start + row); }
  __attribute__((always_inline)) void run(u32 first, u32 count, u32 lanes) const {
    HOOK(run_rows)(parameters, start + first, count, lanes);
  }
};

// For a whole warp, and up to 32 rows from `first`. A lane may leave one long row to the block, in `deferred`.
INLINE void runInWarp(Rows team, u32 first, u32 rows, u32 share, u32 longRow, u32 &deferred) {
  const u32 lane = threadId() % WarpSize;
  u32 length = lane < rows ? team.length(first + lane) : 0;
  if (lanesWhere(length > share) == 0 && 2 * rows > WarpSize) {
    if (lane < rows)
      team.run(first + lane, 1, 1);
    return;
  }
  // Another lane may write what this one has just read.
  __nvvm_bar_warp_sync(~0u);
  const bool defers = length >= longRow && deferred == NoRow;
  if (defers)
    deferred = first + lane, length = 0;

  u32 lanes = chooseLanes(length, rows, share);
  // Such a row would keep the other groups waiting, so the whole warp runs it afterwards.
  u32 outliers = lanes == WarpSize ? 0 : lanesWhere(length > 4 * reach(lanes, share));
  u32 pending = lanesWhere(lane < rows && !defers) & ~outliers;
#pragma nounroll
  while ((pending | outliers) != 0) {
    if (pending == 0)
      pending = outliers, outliers = 0, lanes = WarpSize;
    __builtin_assume(lanes != WholeBlock);
    const u32 shift = 31 - __builtin_clz(lanes), skipped = __builtin_ctz(pending), own = lane >> shift;
    const bool hasRow = pending >> skipped >> own & 1;
    pending &= ~1u << ((WarpSize >> shift) - 1) << skipped;
    if (hasRow)
      team.run(first + skipped + own, 1, lanes);
    __nvvm_bar_warp_sync(~0u);
  }
}

// Gives the whole block one of its threads' deferred rows, if any is left.
INLINE u32 takeDeferred(u32 &deferred) {
  u32 *const word = reinterpret_cast<u32 *>(HOOK(team_word)());
  if (threadId() == 0)
    poke(word, NoRow);
  __syncthreads();
  if (deferred != NoRow)
    exchange(word, deferred);
  __syncthreads();
  const u32 row = peek(word);
  if (deferred == row)
    deferred = NoRow;
  return row;
}

INLINE void runInTeam(Rows team, u32 count, Shares shares, bool maySplit) {
  const u32 warps = blockSize() / WarpSize;
  const bool splits = warps != 0 && count >= warps && maySplit;
  u32 deferred = NoRow;
  if (splits && threadId() / WarpSize < warps) {
    const u32 batch = min(WarpSize, (count - 1) / warps + 1);
#pragma nounroll
    for (u32 first = threadId() / WarpSize * batch; first < count; first += warps * batch)
      runInWarp(team, first, min(batch, count - first), shares.lane, shares.longRow(count < 2 * warps), deferred);
  }
#pragma nounroll
  for (;;) {
    const u32 first = splits ? takeDeferred(deferred) : 0;
    if (first == NoRow)
      return;
    team.run(first, splits ? 1 : count, WholeBlock);
    if (!splits)
      return;
    __syncthreads();
  }
}

// For every thread of the grid. `keepsOrder` says that the program's team ran its rows one after another, and dealt out
// their loops. `areEven` says that every row's length is computed from the same values.
extern "C" void ENTRY(fit_rows)(void *parameters, u32 laneShare, u32 blockShare, u32 keepsOrder, u32 areEven) {
  const Shares shares = {laneShare, blockShare};
  const u64 all = HOOK(row_count)(parameters);
  // Only in a league of one can a row know its team's other rows. And a number of lanes that divides the block keeps
  // together, and in order, the iterations that one thread had.
  const bool hasWholeWarps = blockSize() % WarpSize == 0, maySplit = !keepsOrder || (teamCount() > 1 && hasWholeWarps);
  // All threads find the same length: a row that changed it would race with another, which reads it.
  if (areEven && maySplit && all > 1) {
    const u32 lanes = chooseEvenLanes(HOOK(row_length)(parameters, 0), all, shares);
    // One lane is worth code of its own, which has no step that combines.
    if (lanes == 1 || (lanes != WholeBlock && !hasWholeWarps))
      return runEvenRows(parameters, all, 1);
    if (lanes != WholeBlock)
      return runEvenRows(parameters, all, lanes);
  }
  constexpr u32 MostAtOnce = 1u << 31;
  // A 64-bit division would be a call. Where this rounds up, the last teams get less.
  const u32 excess = 32 - min(32, __builtin_clzl(all | 1)), warps = blockSize() / WarpSize;
  u64 each = (u64(u32((all - 1) >> excess) / teamCount()) + 1) << excess;
  // So that a team's warps get equally many.
  if (!areEven && warps != 0 && each > warps)
    each = ((each - 1) | (warps - 1)) + 1;
  const u64 start = teamId() * each, end = all < start + each ? all : start + each;
#pragma nounroll
  for (u64 next = start; next < end; next += MostAtOnce) {
    runInTeam({parameters, next}, end - next < MostAtOnce ? end - next : MostAtOnce, shares, maySplit && !areEven);
    if (all <= MostAtOnce)
      return;
    __syncthreads();
  }
}
