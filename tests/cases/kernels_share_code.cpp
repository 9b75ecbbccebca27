// What LLVM does to one kernel's helpers, or assumes of its threads, must not reach a kernel that we changed.
#include "parts/check.h"
#include <omp.h>

enum { rows = 4, n = 200 };
long table[rows][n], sums[rows];

#pragma omp begin declare target
[[gnu::noinline]] static void put(long *at, long value) { *at = value; }
[[gnu::noinline]] void putTwice(long *at, long value) { put(at, 2 * value); }

struct Sum {
  long value = 0;
  [[gnu::noinline]] void add(const Sum &other) { value += other.value; }
};

// Its local's address escapes, so clang has the runtime allocate it. Each thread must get its own.
long *volatile seen[rows][n];
[[gnu::noinline]] static long echo(int row, int i) {
  long own = i;
  seen[row][i] = &own;
  return *seen[row][i];
}
#pragma omp end declare target
#pragma omp declare reduction(+ : Sum : omp_out.add(omp_in))

int main() {
  // OpenMPOpt makes this kernel an SPMD one, and guards the stores of the functions that its sequential code calls.
  Sum each[rows];
#pragma omp target teams distribute map(table, sums, each)
  for (int row = 0; row < rows; row++) {
    putTwice(&sums[row], row);
    each[row].add({row});
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      table[row][i] = sums[row];
  }
  CHECK(table[3][n - 1] + each[2].value, 8);

  // The same helpers in a fused region, and in the step across teams.
  Sum total;
#pragma omp target teams distribute parallel for reduction(+ : total) map(table) num_teams(7)
  for (int i = 0; i < rows * n; i++) {
    putTwice(&table[i / n][i % n], i);
    total.value += table[i / n][i % n];
  }
  CHECK(total.value, rows * n * (rows * n - 1));

  // In a region that its kernel starts itself, and in that of a scan.
#pragma omp target teams distribute map(table, sums)
  for (int row = 0; row < rows; row++) {
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) {
      putTwice(&table[row][i], echo(row, i));
      sum += table[row][i];
    }
    putTwice(&sums[row], sum);
  }
  CHECK(sums[rows - 1], 2 * n * (n - 1));
#pragma omp target teams distribute map(table)
  for (int row = 0; row < rows; row++) {
    long running;
    putTwice(&running, row);
#pragma omp parallel for reduction(inscan, + : running)
    for (int i = 0; i < n; i++) {
      running++;
#pragma omp scan inclusive(running)
      put(&table[row][i], running);
    }
  }
  CHECK(table[3][n - 1], 6 + n);
  return verdict();
}
