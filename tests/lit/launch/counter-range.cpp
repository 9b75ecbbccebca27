// A loop that ends just below the largest 32-bit counter gets no more teams than libomptarget's default of 3,200.
// RUN: %clangxx -I%root/pass/host %s -o %t && %t
#include "shape.h"

int main() {
  const auto teams = [](u64 trips) { return chooseTeams(Loop::Flat, trips, 1000, 132); };
  return !(teams(2'147'000'000) <= 3200 && teams(4'294'500'000) <= 3200 && teams(2'000'000'000) > 3200);
}
