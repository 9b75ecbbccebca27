// Local arrays that another file only reads take no heap, and those that it lets other threads read stay readable.
// warpfold-check: source parts/borrowers.cpp
// warpfold-check: env LIBOMPTARGET_HEAP_SIZE=131072
#include "parts/borrowers.h"
#include "parts/check.h"
#include <omp.h>

constexpr int threads = 128;

#pragma omp begin declare target
static long lend(int first) {
  long values[100];
  for (int at = 0; at < 100; at++)
    values[at] = first + at;
#pragma omp barrier
  return total(values, 100);
}

static long swapWithNeighbour(const long **board) {
  const int me = omp_get_thread_num();
  long own[2] = {me, 1};
  publish(board + me, own);
#pragma omp barrier
  const long other = board[me ^ 1][0];
#pragma omp barrier
  return other + total(own, 2);
}

static long swapThroughResult(const long **board) {
  const int me = omp_get_thread_num();
  long own[2] = {0, me};
  board[me] = second(own);
#pragma omp barrier
  const long other = *board[me ^ 1];
#pragma omp barrier
  return other;
}

static long count() {
  long counter = 4;
  addAtomically(&counter);
  return counter;
}
#pragma omp end declare target

int main() {
  long sum = 0, got[threads];
#pragma omp target parallel num_threads(256) reduction(+ : sum)
  sum += lend(omp_get_thread_num());
  CHECK(sum, 100 * 256 * 255 / 2 + 256 * 4950);

  const long *board[threads];
#pragma omp target parallel num_threads(threads) map(from : got) map(alloc : board)
  got[omp_get_thread_num()] = swapWithNeighbour(board) + swapThroughResult(board) + count();
  for (int me = 0; me < threads; me++)
    CHECK(got[me], 2 * (me ^ 1) + me + 1 + 5);
  return verdict();
}
