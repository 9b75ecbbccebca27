// A region gets the threads that it asks for, whichever mode its kernel runs in.
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=8192
#include "parts/check.h"
#include <initializer_list>
#include <omp.h>

constexpr int rows = 4, threads = 8;

void put(double *at, double value) { *at = value; }

struct Scale {
  double by;
  Scale(double by) : by(by) {}
};
// The constructor fills both a variable that the region reads, and one that stays on the stack.
static void mark(double *x, const Scale &scale) {
#pragma omp parallel num_threads(threads)
  x[omp_get_thread_num()] = scale.by;
}

// Recursion keeps a kernel generic.
static long descend(int depth, int team) {
  const Scale scale(depth + 1);
  long sum = 0, before[64], scanned = 0;
#pragma omp parallel num_threads(team) reduction(+ : sum)
  {
    before[omp_get_thread_num()] = omp_get_num_threads() * scale.by;
#pragma omp barrier
    sum += before[team - 1 - omp_get_thread_num()];
  }
#pragma omp parallel for num_threads(team) reduction(inscan, + : scanned)
  for (int i = 0; i < 64; i++) {
    scanned += omp_get_num_threads();
#pragma omp scan inclusive(scanned)
    before[i] = scanned;
  }
  return sum + before[63] + (depth ? descend(depth - 1, team) : 0);
}

static void inGenericKernels() {
  for (const int team : {1, 2, 31, 32, 33, 63}) {
    long sum = 0;
#pragma omp target teams distribute num_teams(2) thread_limit(64) reduction(+ : sum)
    for (int row = 0; row < 3; row++)
      sum += descend(1, team);
    CHECK(sum, 3 * (3 * team * team + 128 * team));
  }

  int counts[3] = {};
#pragma omp target teams num_teams(1) thread_limit(40)
  {
    counts[0] = descend(0, 40);
#pragma omp parallel reduction(+ : counts[1])
    counts[1]++;
#pragma omp parallel num_threads(7) reduction(+ : counts[2])
#pragma omp parallel num_threads(5) reduction(+ : counts[2])
    counts[2] += omp_get_level();
  }
  for (const int wanted : {1, 5, 32}) {
    int count = 0;
#pragma omp target teams num_teams(1) thread_limit(100) map(count)
    {
      omp_set_num_threads(wanted);
#pragma omp parallel reduction(+ : count)
      count++;
    }
    CHECK(count, wanted);
  }
  CHECK(counts[0], 40 * 104), CHECK(counts[1], 40), CHECK(counts[2], 14);
}

int main() {
  inGenericKernels();

  double x[rows][threads + 1] = {}, y[rows][threads] = {}, z[rows][threads] = {}, sum = 0;
#pragma omp target teams distribute num_teams(2) reduction(+ : sum)
  for (int row = 0; row < rows; row++) {
#pragma omp parallel num_threads(threads)
    x[row][omp_get_thread_num()] = 1;
    put(&x[row][threads], 1);
    for (int i = 0; i <= threads; i++)
      sum += x[row][i];
  }
  CHECK(sum, rows * (threads + 1));

  sum = 0;
#pragma omp target teams distribute num_teams(2) reduction(+ : sum)
  for (int row = 0; row < rows; row++) {
    int count = 0;
#pragma omp parallel num_threads(threads) if (row % 2) reduction(+ : count)
    y[row][omp_get_thread_num()] += ++count;
    for (int i = 0; i < threads; i++)
      sum += y[row][i] + count;
  }
  CHECK(sum, rows / 2 * (threads + 1) * (threads + 1));

  sum = 0;
#pragma omp target teams distribute num_teams(2) reduction(+ : sum)
  for (int row = 0; row < rows; row++) {
    const Scale rounds(2);
    for (int round = 0; round < rounds.by; round++)
      mark(z[row], Scale(round + row));
    for (int i = 0; i < threads; i++)
      sum += z[row][i];
  }
  CHECK(sum, 10 * threads);
  return verdict();
}
