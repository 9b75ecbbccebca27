// The shapes of docs/launch.md, for a device with 100 multiprocessors.
// RUN: %clangxx -I%root/pass/host %s -o %t && %t
#include "shape.h"

#include <cassert>

int main() {
  const auto flat = [](u64 trips, u32 work) { return chooseTeams(Loop::Flat, trips, work, 100); };
  // A short loop gives a thread 8 iterations, or 1 if they are heavy. A very short heavy one is libomptarget's.
  assert(flat(1, 4) == 1 && flat(10 * 128 * 8, 4) == 10 && flat(10 * 128 * 8 + 1, 4) == 11);
  assert(flat(100 * 128, 1000) == 100 && flat(1000, 1000) == 0);
  // A long one gets 2, 4 or 8 teams for each multiprocessor, or 48 unless its body is light.
  assert(flat(1 << 20, 4) == 200 && flat(3 << 20, 4) == 400 && flat(1 << 30, 4) == 800 && flat(1 << 30, 32) == 4800);
  // One that ends just below the largest 32-bit counter gets no more than libomptarget's default of 3,200.
  assert(flat(2'147'000'000, 1000) <= 3200 && flat(4'294'500'000, 1000) <= 3200 && flat(2'000'000'000, 1000) > 3200);

  // A loop with no reduction gets 4 iterations a thread once the device is full, whatever the size of its teams.
  assert(plainTeams(1 << 26, 4, 100) == 1 << 17 && plainTeams(1 << 26, 4, 100, 512) == 1 << 15);
  assert(plainTeams(1 << 19, 4, 100, 512) == 400 && plainTeams(1 << 26, 4, 100, 1) == 0);
  assert(plainTeams(1'700'000'000, 4, 100, 1024) > 0 && plainTeams(1'800'000'000, 4, 100, 1024) == 0);

  // Around a `loop`, an iteration gets a team until the device is full.
  const auto around = [](u64 trips) { return chooseTeams(Loop::AroundLoop, trips, 4, 100); };
  assert(around(5) == 5 && around(100'000) == 800 && around(1 << 26) == plainTeams(1 << 26, 4, 100));

  const auto rows = [](u64 trips) { return chooseTeams(Loop::Rows, trips, 0, 100); };
  assert(rows(1) == 1 && rows(1600) == 1600 && rows(1601) == 1600 && rows(19'200) == 4800);
  assert(chooseThreads(Loop::SimpleRows, 1601, 1600) == 64);
  assert(chooseThreads(Loop::SimpleRows, 1600, 1600) == 0 && chooseThreads(Loop::Rows, 1601, 1600) == 0);

  // Light rows get one wave of teams or many, and never a few more than one.
  const auto light = [](u64 trips) { return chooseTeams(Loop::LightRows, trips, 0, 100); };
  assert(light(7) == 7 && light(51'199) == 800 && light(51'200) == 4800 && light(1 << 30) == 9600);
}
