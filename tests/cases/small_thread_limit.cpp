// Scans and reductions in generic kernels whose constant thread_limit is less than a warp.
#include <cstdio>
#include <omp.h>

constexpr int rows = 3, length = 50;
static int out[rows][length], totals[rows];

template <int Limit, class Sum = int> int check() {
  int bad = 0;
  const auto verify = [&](int wantedTotal) {
    for (int row = 0; row < rows; row++) {
      for (int i = 0; i < length; i++)
        bad += out[row][i] != row + i * (i + 1) / 2;
      bad += totals[row] != row + wantedTotal;
    }
  };
#define SCAN_ROW                                                                                                       \
  Sum sum = row;                                                                                                       \
  _Pragma("omp parallel for reduction(inscan, + : sum)") for (int i = 0; i < length; i++) {                            \
    sum += i;                                                                                                          \
    _Pragma("omp scan inclusive(sum)") out[row][i] = sum;                                                              \
  }

#pragma omp target teams distribute thread_limit(Limit) map(from : out, totals)
  for (int row = 0; row < rows; row++) {
    SCAN_ROW
    totals[row] = sum;
  }
  verify(1225);

  // With two regions, the runtime starts them.
#pragma omp target teams distribute thread_limit(Limit) map(from : out, totals)
  for (int row = 0; row < rows; row++) {
    SCAN_ROW
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < length; i++)
      sum += omp_get_num_threads() <= Limit;
    totals[row] = sum;
  }
  verify(1225 + length);

#pragma omp target teams distribute num_teams(rows) thread_limit(Limit) map(from : totals)
  for (int row = 0; row < rows; row++) {
    int sum = row;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < length; i++)
      sum += i;
    totals[row] = sum;
  }
  verify(1225);

  // Clang emits no loops for a scan that has no iterations, but it keeps the barriers.
#pragma omp target teams distribute thread_limit(Limit) map(from : totals)
  for (int row = 0; row < rows; row++) {
    Sum sum = row;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 0; i++) {
      sum++;
#pragma omp scan inclusive(sum)
    }
    totals[row] = sum;
  }
  verify(0);
  return bad;
}

int main() {
  const int bad = check<1>() + check<7>();
  std::printf("%s %d values wrong\n", bad ? "FAIL" : "PASS", bad);
  return bad != 0;
}
