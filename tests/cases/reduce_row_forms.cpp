// Rows with several regions, regions in functions, and regions that ask about their team.
#include "parts/check.h"
#include <initializer_list>
#include <omp.h>

constexpr int rows = 7, columns = 300;

#pragma omp declare target
static int cell(int row, int column) { return (row + 1) * column % 11; }

long rowSum(int row, int length) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int column = 0; column < length; column++)
    sum += cell(row, column);
  return sum;
}

long common;

static void addRow(int row, int length) {
#pragma omp for reduction(+ : common)
  for (int column = 0; column < length; column++)
    common += cell(row, column);
}
#pragma omp end declare target

static long want(int row, int length = columns) {
  long sum = 0;
  for (int column = 0; column < length; column++)
    sum += cell(row, column);
  return sum;
}

static void severalRegions(int threads) {
  long shifted[rows][columns], prefix[rows][columns], total = 0;
#pragma omp target teams distribute num_teams(3) thread_limit(threads) map(from : shifted, prefix) reduction(+ : total)
  for (int row = 0; row < rows; row++) {
    long sum = rowSum(row, columns) + (row % 2 ? rowSum(row, 5) : 0), running = 0;
#pragma omp parallel for
    for (int column = 0; column < columns; column++)
      shifted[row][column] = sum + column;
#pragma omp parallel for reduction(inscan, + : running)
    for (int column = 0; column < columns; column++) {
      running += shifted[row][columns - 1 - column];
#pragma omp scan inclusive(running)
      prefix[row][column] = running;
    }
    total += running;
  }
  long wantTotal = 0;
  for (int row = 0; row < rows; row++) {
    long running = 0;
    for (int column = 0; column < columns; column++) {
      running += want(row) + (row % 2 ? want(row, 5) : 0) + columns - 1 - column;
      CHECK(prefix[row][column], running);
    }
    wantTotal += running;
  }
  CHECK(total, wantTotal);
}

static void worksharing(int threads, int length) {
  int chunked[columns], blocked[columns], team = 0, lastChunked = -1;
  unsigned long lastBlocked = 0;
  long sum = 0;
#pragma omp target map(from : chunked, blocked) map(sum, team, lastChunked, lastBlocked)
#pragma omp teams num_teams(1) thread_limit(threads)
  {
    common = 1;
#pragma omp parallel
    {
      addRow(2, columns);
#pragma omp for schedule(static, 7) lastprivate(lastChunked) nowait
      for (int i = 0; i < length; i++)
        chunked[i] = omp_get_thread_num(), lastChunked = i;
#pragma omp for schedule(static) lastprivate(lastBlocked)
      for (unsigned long i = 0; i < static_cast<unsigned long>(length); i++)
        blocked[i] = omp_get_thread_num(), lastBlocked = i;
      // The barrier after that loop makes the last thread's writes visible here.
      if (omp_get_thread_num() == 0)
        team = omp_get_num_threads(), sum = common + blocked[length - 1];
    }
  }
  CHECK(team >= 1 && team <= threads, true);
  CHECK(sum, 1 + want(2) + (length < team ? length : team) - 1);
  CHECK(lastChunked, length - 1);
  CHECK(lastBlocked, length - 1);
  for (int i = 0; i < length; i++) {
    CHECK(chunked[i], i / 7 % team);
    CHECK(unsigned(blocked[i] - (i ? blocked[i - 1] : 0)) <= 1, true);
  }
}

int main() {
  for (int threads : {1, 33, 128}) {
    severalRegions(threads);
    for (int length : {1, 20, 128, columns})
      worksharing(threads, length);
  }

  long sums[rows], sizes[rows];
#pragma omp target teams distribute thread_limit(64) map(from : sums, sizes)
  for (int row = 0; row < rows; row++) {
    long sum = 0, size = 0;
#pragma omp parallel for reduction(+ : sum) reduction(max : size) num_threads(64)
    for (int column = 0; column < columns; column++)
      sum += cell(row, column), size = omp_get_num_threads();
    sums[row] = sum, sizes[row] = size;
  }
  for (int row = 0; row < rows; row++) {
    CHECK(sums[row], want(row));
    CHECK(sizes[row] <= 64, true);
  }

#pragma omp target teams distribute map(from : sums, sizes)
  for (int row = 0; row < rows; row++) {
    long sum = 0, last = 0;
#pragma omp parallel sections reduction(+ : sum) lastprivate(last)
    {
#pragma omp section
      sum += row, last = 1;
#pragma omp section
      sum += rowSum(row, columns), last = 2;
    }
    sums[row] = sum, sizes[row] = last;
  }
  for (int row = 0; row < rows; row++) {
    CHECK(sums[row], row + want(row));
    CHECK(sizes[row], 2);
  }

#pragma omp target map(from : sums)
  for (int row = 0; row < rows; row++)
    sums[row] = rowSum(row, 40 * row);
  for (int row = 0; row < rows; row++)
    CHECK(sums[row], want(row, 40 * row));
  return verdict();
}
