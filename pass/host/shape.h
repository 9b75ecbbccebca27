// The number of teams for a loop. The constants come from the sweeps described in docs/performance.md.

#pragma once

#include "offload.h"

// Mirrors `Loop` in src/launch/region.rs.
enum class Loop : u32 { Other, Flat, Rows };

// The most that a kernel allows when its construct sets no limit.
constexpr u32 TeamSize = 128;

struct Capacity {
  u32 Multiprocessors;
  // Teams that one multiprocessor holds, if registers and shared memory allow.
  u32 TeamsEach;
};

// `Work` estimates the instructions of one iteration. Returns 0 to leave the choice to libomptarget.
[[gnu::always_inline]] inline u32 chooseTeams(Loop Kind, u64 Trips, u32 Work, Capacity Device) {
  const u64 Resident = Device.Multiprocessors * Device.TeamsEach;
  if (Kind == Loop::Rows)
    return Trips > Resident ? Resident : 0;

  // Each team lengthens the step across teams, so a thread gets about this much work before another team is added.
  constexpr u32 WorkForThread = 512, MostIterations = 16;
  u32 Iterations = MostIterations;
  while (Iterations > 1 && u64(Iterations) * Work > WorkForThread)
    Iterations /= 2;
  // libomptarget spreads a short loop over one-warp teams, which suits a heavy body.
  if (Iterations == 1 && Trips < Device.Multiprocessors * TeamSize)
    return 0;
  const u64 Teams = (Trips - 1) / (TeamSize * Iterations) + 1;
  return Teams < Resident ? Teams : Resident;
}
