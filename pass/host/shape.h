// The number of teams for a loop. The constants come from the sweeps described in docs/performance.md.

#pragma once

#include "offload.h"

// Mirrors `Loop` in src/launch/region.rs.
enum class Loop : u32 { Other, Flat, Rows };

// The most that a kernel allows when its construct sets no limit.
constexpr u32 TeamSize = 128;

// `Work` estimates the operations of one iteration. Returns 0 to leave the choice to libomptarget.
//
// A kernel's registers decide how many of its teams a multiprocessor holds, and libomptarget does not tell. So a long
// loop gets either a count that light kernels run in one wave, or so many waves that a partial last one costs little.
[[gnu::always_inline]] inline u32 chooseTeams(Loop Kind, u64 Trips, u32 Work, u32 Multiprocessors) {
  constexpr u32 OneWave = 8, ManyWaves = 48;
  if (Kind == Loop::Rows) {
    if (Trips <= 2 * OneWave * Multiprocessors)
      return Trips;
    constexpr u32 RowsForTeam = 8;
    return (Trips >= RowsForTeam * ManyWaves * Multiprocessors ? ManyWaves : 2 * OneWave) * Multiprocessors;
  }

  // Each team lengthens the step across teams, so a thread gets about this much work before another team is added.
  constexpr u32 WorkForThread = 1024, MostIterations = 16;
  u32 Iterations = MostIterations;
  while (Iterations > 1 && u64(Iterations) * Work > WorkForThread)
    Iterations /= 2;
  const bool Heavy = Iterations <= 2;
  // libomptarget spreads a short loop over one-warp teams, which reaches more multiprocessors.
  if (Heavy && Trips < Multiprocessors * TeamSize / 4)
    return 0;
  const u64 Wanted = (Trips - 1) / (TeamSize * Iterations) + 1;
  if (Wanted <= 2 * Multiprocessors)
    return Wanted;

  // Every multiprocessor is busy by now, so further teams need more work each, and come in equal shares.
  const u64 Affordable = Wanted / (Heavy ? 2 : 3) / Multiprocessors;
  constexpr u32 LightestWork = 16;
  if (Work > LightestWork && Affordable >= (Heavy ? 1 : 2) * ManyWaves)
    return ManyWaves * Multiprocessors;
  return (Affordable >= OneWave ? OneWave : Affordable >= 4 ? 4 : 2) * Multiprocessors;
}
