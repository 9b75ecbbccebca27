// A reduction for each row, with sequential code before, after and around it.
#include "parts/check.h"
#include "parts/tracked.h"
#include <initializer_list>
#include <omp.h>

struct Peak {
  double value;
  long at;
};
#pragma omp declare reduction(max:Peak : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out)                    \
    initializer(omp_priv = Peak{-1, -1})
using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

constexpr int rows = 23;

int main() {
  for (int threads : {1, 33, 64, 128}) {
    long sums[rows], visits[rows] = {}, total = 0;
#pragma omp target teams distribute num_teams(4) thread_limit(threads) reduction(+ : total) map(from : sums) map(visits)
    for (int row = 0; row < rows; row++) {
      long sum = row;
      visits[row]++;
      // Some rows skip the region, and some run it twice.
      for (int pass = 0; pass < row % 3; pass++) {
#pragma omp parallel for reduction(+ : sum)
        for (int column = row; column < 100 * row; column++)
          sum += column;
      }
      sums[row] = sum;
      total += visits[row]++;
    }
    CHECK(total, rows);
    for (int row = 0; row < rows; row++) {
      CHECK(sums[row], row + row % 3 * (99L * row * (101L * row - 1) / 2));
      CHECK(visits[row], 2);
    }
  }

  // Whole structures are copied before and after the region: once without the runtime, and once with it.
  Peak direct[rows], indirect[rows];
#pragma omp target teams distribute num_teams(2) map(from : direct)
  for (int row = 0; row < rows; row++) {
    Peak peak{-1, -1};
#pragma omp parallel for reduction(max : peak)
    for (int column = 0; column < 1100; column++)
      if (const double value = 5000 - (column - 40 * row) * (column - 40 * row); value > peak.value)
        peak = {value, column};
    direct[row] = peak;
  }
#pragma omp target teams distribute num_teams(2) map(from : indirect)
  for (int row = 0; row < rows; row++) {
    Peak peak{-1, -1};
#pragma omp parallel reduction(max : peak)
    peak = {omp_get_thread_num() == row ? 9.0 : 1.0, omp_get_thread_num()};
    indirect[row] = peak;
  }
  for (int row = 0; row < rows; row++) {
    CHECK(direct[row].at, 40 * row);
    CHECK(indirect[row].at, row);
  }

  Peak scale{2, 3};
  long scaled = 0;
#pragma omp target teams distribute num_teams(2) reduction(+ : scaled) firstprivate(scale)
  for (int row = 0; row < rows; row++) {
#pragma omp parallel for reduction(+ : scaled)
    for (int column = 0; column < 100; column++)
      scaled += scale.at;
  }
  CHECK(scaled, 300 * rows);

  // The region reaches the copy only through a lambda's closure.
#pragma omp target teams distribute num_teams(2) reduction(+ : scaled) firstprivate(scale)
  for (int row = 0; row < rows; row++)
    [&] {
#pragma omp parallel for reduction(+ : scaled)
      for (int column = 0; column < 100; column++)
        scaled += scale.at;
    }();
  CHECK(scaled, 600 * rows);

  // The copy is the target region's this time, and the sequential code has an object that OpenMPOpt would race on.
#pragma omp target firstprivate(scale) map(scaled)
#pragma omp teams distribute num_teams(2) reduction(+ : scaled)
  for (int row = 0; row < rows; row++) {
    T part;
#pragma omp parallel for reduction(+ : part)
    for (int column = 0; column < 100; column++)
      part.value[0] += scale.at;
    scaled += part.value[0];
  }
  CHECK(scaled, 900 * rows);

  T all;
#pragma omp target teams distribute num_teams(5) reduction(+ : all)
  for (int row = 0; row < rows; row++) {
    T part;
#pragma omp parallel for reduction(+ : part)
    for (int column = 0; column < 300; column++)
      part.value[0]++;
    all.add(part);
  }
  CHECK(all.value[0], 300 * rows);
  CHECK(trackedProblems(), 0);
  return verdict();
}
