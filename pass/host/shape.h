// The number of teams for a loop. docs/launch.md has the resulting shapes as a table.

#pragma once

#include "offload.h"

// src/passes/launch/shape.rs says what each kind is.
enum class Loop : u32 {
  Other = contract::LOOP_OTHER,
  Flat = contract::LOOP_FLAT,
  Plain = contract::LOOP_PLAIN,
  Rows = contract::LOOP_ROWS,
  SimpleRows = contract::LOOP_SIMPLE_ROWS,
};

// The most that a kernel allows when its construct sets no limit.
constexpr u32 TeamSize = 128;

// The teams at which a thread has about `Share` operations, in a power of two of iterations up to `MostIterations`.
INLINE u64 teamsFor(u64 Trips, u32 Work, u32 Share, u32 MostIterations) {
  u64 Iterations = MostIterations;
  while (Iterations > 1 && Iterations * Work > Share)
    Iterations /= 2;
  return (Trips - 1) / (TeamSize * Iterations) + 1;
}

// `Work` estimates the operations of one iteration. Returns 0 to leave the choice to libomptarget.
//
// A kernel's registers decide how many of its teams a multiprocessor holds, and libomptarget does not tell. So a long
// loop gets either a count that light kernels run in one wave, or so many waves that a partial last one costs little.
INLINE u32 chooseTeams(Loop Kind, u64 Trips, u32 Work, u32 Multiprocessors) {
  constexpr u32 OneWave = 8, ManyWaves = 48;
  if (Kind == Loop::Plain) {
    const char *E = getenv("WF_K");
    const u64 K = E ? (E[0] - '0') * 10 + E[1] - '0' : 4;
    if (!K || Trips < Multiprocessors * TeamSize / 4)
      return 0;
    const u64 One = (Trips - 1) / TeamSize + 1, Wanted = (One - 1) / K + 1, Full = 16 * Multiprocessors;
    return One <= Full ? One : Wanted < Full ? Full : Wanted;
  }
  if (Kind != Loop::Flat) {
    if (Trips <= 2 * OneWave * Multiprocessors)
      return Trips;
    constexpr u32 RowsForTeam = 4;
    return (Trips >= RowsForTeam * ManyWaves * Multiprocessors ? ManyWaves : 2 * OneWave) * Multiprocessors;
  }

  constexpr u32 HeavyWork = 256;
  const bool Heavy = Work > HeavyWork;
  // libomptarget spreads a short loop over one-warp teams, which reaches more multiprocessors.
  if (Heavy && Trips < Multiprocessors * TeamSize / 4)
    return 0;
  // Each team lengthens the step across teams, so a thread gets some work before another team is added.
  if (const u64 Wanted = teamsFor(Trips, Work, 128, 8); Wanted <= 2 * Multiprocessors)
    return Wanted;

  // Every multiprocessor is busy by now, so further teams need more work each, and come in equal shares.
  const u64 Affordable = teamsFor(Trips, Work, 1024, 16) / (Heavy ? 2 : 3) / Multiprocessors;
  constexpr u32 LightestWork = 16;
  // Clang's loop steps its 32-bit counter past the end by all the threads, which must not overflow it.
  const bool NearOverflow = Trips <= u64(1) << 32 && -Trips % (u64(1) << 31) <= ManyWaves * Multiprocessors * TeamSize;
  if (Work > LightestWork && Affordable >= (Heavy ? 1 : 2) * ManyWaves && !NearOverflow)
    return ManyWaves * Multiprocessors;
  return (Affordable >= OneWave ? OneWave : Affordable >= 4 ? 4 : 2) * Multiprocessors;
}

// Once rows outnumber the resident teams, smaller teams keep as many threads busy and wait less at each row's end.
// Returns 0 for the kernel's default.
INLINE u32 chooseThreads(Loop Kind, u64 Trips, u32 Teams) {
  return Kind == Loop::SimpleRows && Trips > Teams ? TeamSize / 2 : 0;
}
