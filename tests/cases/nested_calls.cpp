// Functions that start a parallel region, called from sequential code and from inside another region.
#include "parts/check.h"
#include "parts/tracked.h"
#include <omp.h>

using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

#pragma omp declare target
long triangle(int n) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 1; i <= n; i++)
    sum += i;
  return sum;
}

__attribute__((noinline)) static int lastPrefix(int n) {
  int sum = 0, last = 0;
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 1; i <= n; i++) {
    sum += i;
#pragma omp scan inclusive(sum)
    if (i == n)
      last = sum;
  }
  return last;
}

inline long tetrahedron(int n) {
  T sum;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 1; i <= n; i++)
    sum.value[0] += triangle(i);
  return sum.value[0];
}

static int place() { return 1000 * omp_get_num_threads() + omp_get_thread_num(); }

// The same question has one answer inside the region and another around it.
static int places() {
  int inside = 0;
#pragma omp parallel reduction(+ : inside)
  inside += place();
  return inside + place();
}

// Only the runtime knows these answers.
static int level() {
  int deepest = 0;
#pragma omp parallel reduction(max : deepest)
  deepest = omp_get_level();
  return deepest;
}
#pragma omp end declare target

int main() {
  // In enough threads that the runtime's record for each would not fit the device heap.
  const long n = 20000;
  long total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total) num_teams(160) thread_limit(128)
  for (long i = 0; i < n; i++)
    total += triangle(i % 5);
  CHECK(total, n / 5 * (0 + 1 + 3 + 6 + 10));

  constexpr int rows = 40;
  long nested[rows], sequential[rows];
#pragma omp target teams distribute parallel for map(from : nested) num_teams(2) thread_limit(32)
  for (int row = 0; row < rows; row++)
    nested[row] = lastPrefix(row) + tetrahedron(row);
#pragma omp target teams distribute map(from : sequential) num_teams(2) thread_limit(64)
  for (int row = 0; row < rows; row++)
    sequential[row] = lastPrefix(row) + tetrahedron(row);
  for (int row = 0; row < rows; row++) {
    CHECK(nested[row], row * (row + 1) / 2 + row * (row + 1) * (row + 2) / 6);
    CHECK(sequential[row], nested[row]);
  }
  CHECK(trackedProblems(), 0);

#pragma omp target parallel num_threads(rows) map(from : nested)
  nested[omp_get_thread_num()] = places();
  for (int thread = 0; thread < rows; thread++)
    CHECK(nested[thread], 1000 + 1000 * rows + thread);

  // One thread, because the runtime's threads race when they enter a nested region.
#pragma omp target parallel num_threads(1) map(from : total)
  total = level();
  CHECK(total, 2);
  return verdict();
}
