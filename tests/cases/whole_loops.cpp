// Reductions and plain loops in target regions with no teams, which take the whole device, also from several host
// threads.
#include "parts/check.h"
#include <algorithm>
#include <vector>

struct Lowest {
  int value;
  long at;
};
static Lowest lower(Lowest a, Lowest b) { return b.value < a.value || (b.value == a.value && b.at < a.at) ? b : a; }
#pragma omp declare reduction(lowest:Lowest : omp_out = lower(omp_out, omp_in)) initializer(omp_priv = omp_orig)

static long triangle(long n) { return n * (n - 1) / 2; }

template <class Index> static long combined(Index n) {
  long sum = 5;
#pragma omp target parallel for reduction(+ : sum)
  for (Index i = 0; i < n; i++)
    sum += i;
  return sum - 5;
}

static void several(int n) {
  int bins[8] = {}, most = -1;
  Lowest lowest = {1 << 30, -1};
#pragma omp target map(bins, most, lowest)
#pragma omp parallel for reduction(+ : bins) reduction(max : most) reduction(lowest : lowest)
  for (int i = 0; i < n; i++) {
    bins[i % 8]++;
    most = std::max(most, i);
    lowest = lower(lowest, {(i - n / 2) * (i > n / 2 ? 1 : -1), i});
  }
  CHECK(bins[0], (n + 7) / 8);
  CHECK(most, n - 1);
  CHECK(lowest.at, n ? n / 2 : -1);
}

// The code after the loop runs once, and sees the total and every iteration's store.
static void withSequel(int n) {
  std::vector<int> values(n + 1);
  int *x = values.data(), runs = 0;
  long total = 0;
#pragma omp target map(x[ : n + 1], runs, total)
  {
    const int step = 2;
    long sum = 1;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
      sum += x[i] = step * i;
    total = sum + x[n / 2];
    runs++;
  }
  CHECK(total, 1 + 2 * triangle(n) + n / 2 * 2);
#pragma omp target map(x[ : n + 1], runs, total)
  {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      x[i]++;
    total = 0;
    for (int i = 0; i < n; i++)
      total += x[i];
    runs++;
  }
  CHECK(total, 2 * triangle(n) + n);
  CHECK(runs, 2);
}

// Clang reads the bound before the loop, so a block that starts late must not find the result there.
static void boundIsReduced(const int length) {
  std::vector<int> cells(2 * length);
  int *x = cells.data(), n = length;
#pragma omp target parallel for reduction(+ : n) map(x[ : 2 * length])
  for (int i = 0; i < n; i++) {
    x[i]++;
    n += 1;
  }
  CHECK(std::count(cells.begin(), cells.end(), 1), length);
  CHECK(n, 2 * length);
}

static void nest(int rows, int columns) {
  std::vector<int> cells(rows * columns);
  int *x = cells.data(), odd = 0;
#pragma omp target parallel for collapse(2) map(x[ : rows * columns], odd) nowait
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++) {
      x[row * columns + column]++;
#pragma omp atomic
      odd += column % 2;
    }
#pragma omp taskwait
  CHECK(std::count(cells.begin(), cells.end(), 1), rows * columns);
  CHECK(odd, columns / 2 * rows);
}

static long lastPrefix(long n) {
  long sum = 0, last = 0;
#pragma omp target map(last)
#pragma omp parallel for reduction(inscan, + : sum)
  for (long i = 0; i < n; i++) {
    sum += i;
#pragma omp scan inclusive(sum)
    if (i == n - 1)
      last = sum;
  }
  return last;
}

int main() {
  for (const int n : {0, 1, 2047, 2048, 50001}) {
    CHECK(combined<int>(n), triangle(n));
    CHECK(combined<unsigned>(n), triangle(n));
    CHECK(combined<unsigned long>(n), triangle(n));
    several(n);
    withSequel(n);
  }
  boundIsReduced(3000);
  nest(101, 99);

  int wrong = 0;
#pragma omp parallel for num_threads(4) reduction(+ : wrong)
  for (long n = 9000; n < 33000; n += 1999)
    wrong += combined(n) != triangle(n) || lastPrefix(n) != triangle(n);
  CHECK(wrong, 0);
  return verdict();
}
