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
  PlainRows = contract::LOOP_PLAIN_ROWS,
  WholeDevice = contract::LOOP_WHOLE_DEVICE,
  AroundLoop = contract::LOOP_AROUND_LOOP,
  LightRows = contract::LOOP_LIGHT_ROWS,
};

// The most that a kernel allows when its construct sets no limit.
constexpr u32 TeamSize = 128;

constexpr u32 HeavyWork = 256;

// A loop whose end lies before its start has a count that has wrapped around.
INLINE bool hasIterations(u64 Trips) { return Trips && Trips < u64(1) << 48; }

// libomptarget spreads such a loop over one-warp teams, which reaches more multiprocessors.
INLINE bool isShort(u64 Trips, u32 Multiprocessors) { return Trips < Multiprocessors * TeamSize / 4; }

// Clang's loop steps its 32-bit counter past the end by all the threads.
INLINE bool mayOverflow(u64 Trips, u64 Teams, u32 Threads = TeamSize) {
  return Trips <= u64(1) << 32 && -Trips % (u64(1) << 31) <= Teams * Threads;
}

// With no final step, further teams cost only their start. A thread gets several iterations to repay that, unless
// the body is heavy and a partial last wave would show.
INLINE u32 plainTeams(u64 Trips, u32 Work, u32 Multiprocessors, u32 Threads = TeamSize) {
  constexpr u64 ResidentThreads = 2048, MostTeams = 1 << 20;
  if (Threads < contract::WARP_SIZE || Threads > ResidentThreads / 2)
    return 0;
  const u64 Each = (Trips - 1) / Threads + 1, Full = ResidentThreads / Threads * Multiprocessors;
  const u64 Wanted = (Each - 1) / (Work > HeavyWork && Each < 32 * Full ? 1 : 4) + 1;
  const u64 Teams = Each <= Full ? Each : Wanted < Full ? Full : Wanted < MostTeams ? Wanted : MostTeams;
  return isShort(Trips, Multiprocessors) || mayOverflow(Trips, Teams, Threads) ? 0 : Teams;
}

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
  if (Kind == Loop::Plain)
    return plainTeams(Trips, Work, Multiprocessors);
  if (Kind == Loop::AroundLoop) {
    // The inner loop may be long. If it is short, further teams would only cost their start.
    const u64 Full = OneWave * Multiprocessors;
    return Trips < Full ? Trips : Trips < Full * TeamSize ? Full : plainTeams(Trips, Work, Multiprocessors);
  }
  if (Kind == Loop::LightRows) {
    // The rows may be short, and then a team's start costs more than a few of them do.
    constexpr u32 RowsForTeam = 64;
    const u64 Full = OneWave * Multiprocessors, Many = ManyWaves * Multiprocessors;
    return Trips < Full ? Trips : Trips < RowsForTeam * Full ? Full : Trips < RowsForTeam * Many ? Many : 2 * Many;
  }
  if (const u64 Most = 4 * ManyWaves * Multiprocessors; Kind == Loop::PlainRows)
    return Trips < Most ? Trips : Most;
  if (Kind != Loop::Flat) {
    if (Trips <= 2 * OneWave * Multiprocessors)
      return Trips;
    constexpr u32 RowsForTeam = 4;
    return (Trips >= RowsForTeam * ManyWaves * Multiprocessors ? ManyWaves : 2 * OneWave) * Multiprocessors;
  }

  const bool Heavy = Work > HeavyWork;
  if (Heavy && isShort(Trips, Multiprocessors))
    return 0;
  // Each team lengthens the step across teams, so a thread gets some work before another team is added.
  if (const u64 Wanted = teamsFor(Trips, Work, 128, 8); Wanted <= 2 * Multiprocessors)
    return Wanted;

  // Every multiprocessor is busy by now, so further teams need more work each, and come in equal shares.
  const u64 Busy = teamsFor(Trips, Work, 1024, 16) / Multiprocessors, Affordable = Busy / (Heavy ? 2 : 3);
  constexpr u32 LightestWork = 16;
  if (Work > LightestWork && Affordable >= (Heavy ? 1 : 2) * ManyWaves &&
      !mayOverflow(Trips, ManyWaves * Multiprocessors))
    return ManyWaves * Multiprocessors;
  // Such iterations run one after another, and only more threads hide their waits.
  const u64 Each = Work >= HeavyWork ? Busy : Affordable;
  return (Each >= OneWave ? OneWave : Each >= 4 ? 4 : 2) * Multiprocessors;
}

// Once rows outnumber the resident teams, smaller teams keep as many threads busy and wait less at each row's end.
// Returns 0 for the kernel's default.
INLINE u32 chooseThreads(Loop Kind, u64 Trips, u32 Teams) {
  return (Kind == Loop::SimpleRows || Kind == Loop::PlainRows) && Trips > Teams ? TeamSize / 2 : 0;
}
