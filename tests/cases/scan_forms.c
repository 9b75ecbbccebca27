// The places a scan can stand and the clauses it can have, in C.
// LTO spends minutes on this many different parallel regions.
// warpfold-check: levels "-O0 -g" "-O3"
#include <omp.h>
#include <stdio.h>

enum { N = 600, ROWS = 3 };
static int failures;

#pragma omp declare target
int a[N], b[N], c[ROWS][N], shared_sum;

static int input(int i) { return i * 29 % 17; }

static void orphaned(int n) {
#pragma omp for simd reduction(inscan, + : shared_sum)
  for (int i = 0; i < n; i++) {
    shared_sum += input(i);
#pragma omp scan inclusive(shared_sum)
    a[i] = shared_sum;
  }
}

static int scan_row(int *row, int n) {
  int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
  for (int *p = row; p < row + n; p++) {
    sum += input(p - row);
#pragma omp scan inclusive(sum)
    *p = sum;
  }
  return sum;
}
#pragma omp end declare target

static int prefix[N + 1];

#define EXPECT(name, length, condition)                                                                                \
  do {                                                                                                                 \
    _Pragma("omp target update from(a, b, c, shared_sum)") int bad = 0;                                                \
    for (int i = 0; i < length; i++)                                                                                   \
      bad += !(condition);                                                                                             \
    if (bad)                                                                                                           \
      printf("%s: %d values wrong\n", name, bad);                                                                      \
    failures += bad;                                                                                                   \
    for (int i = 0; i < N; i++)                                                                                        \
      a[i] = b[i] = c[0][i] = c[1][i] = c[2][i] = -1;                                                                  \
    _Pragma("omp target update to(a, b, c)")                                                                           \
  } while (0)

static void places(int n) {
#pragma omp target parallel num_threads(40)
  orphaned(n);
  EXPECT("orphaned", N, a[i] == prefix[i + 1] && shared_sum == prefix[N]);

#pragma omp target
  {
    shared_sum = 1;
    orphaned(n);
  }
  EXPECT("outside any parallel region", N, a[i] == 1 + prefix[i + 1] && shared_sum == 1 + prefix[N]);

#pragma omp target teams distribute
  for (int r = 0; r < ROWS; r++)
    b[r] = scan_row(c[r], n);
  EXPECT("in a function", N, c[i % ROWS][i] == prefix[i + 1] && b[i % ROWS] == prefix[N]);

#pragma omp target teams distribute parallel for
  for (int r = 0; r < ROWS; r++)
    b[r] = scan_row(c[r], n);
  EXPECT("nested", N, c[i % ROWS][i] == prefix[i + 1] && b[i % ROWS] == prefix[N]);

  // Each thread has its own `first` and `second`, and each must end up with the totals.
  int first = 0, second = 0;
#pragma omp target teams num_teams(1) thread_limit(128)
#pragma omp parallel num_threads(70)
  {
#pragma omp for reduction(inscan, + : first) nowait
    for (int i = 0; i < n; i++) {
      first += input(i);
#pragma omp scan inclusive(first)
      a[i] = first;
    }
#pragma omp barrier
    for (int round = 0; round < 2; round++) {
#pragma omp for reduction(inscan, + : second)
      for (int i = 0; i < n; i++) {
        c[round][i] = second;
#pragma omp scan exclusive(second)
        second += a[n - 1 - i] - (i < n - 1 ? a[n - 2 - i] : 0);
      }
    }
    b[omp_get_thread_num()] = first + second;
  }
  EXPECT("back to back", N,
         c[0][i] == prefix[N] - prefix[N - i] && c[1][i] == c[0][i] + prefix[N] && b[i % 70] == 3 * prefix[N]);
}

static void clauses(int n) {
  int sum = 0, last = 0, index = 0, scale = 2, step = 5, scratch, many[3] = {0, 4, 0};
  double high = -1;
#pragma omp target map(sum, last, index, high)
#pragma omp parallel for reduction(inscan, + : sum) reduction(inscan, max : high) firstprivate(scale)                  \
    lastprivate(last, index) private(scratch) linear(step : 3)
  for (index = 0; index < n; index++) {
    scratch = input(index);
    sum += scale * scratch, high = step > high ? step : high, last = index + 1;
#pragma omp scan inclusive(sum, high)
    a[index] = sum, b[index] = high;
  }
  EXPECT("data-sharing clauses", N,
         a[i] == 2 * prefix[i + 1] && b[i] == 5 + 3 * i && sum == 2 * prefix[N] && last == N && index == N);

#pragma omp target map(many)
#pragma omp parallel for reduction(inscan, + : many[1])
  for (int i = 2 * n; i > 0; i -= 2) {
    many[1] += input(n - i / 2);
#pragma omp scan inclusive(many[1])
    a[n - i / 2] = many[1];
  }
  EXPECT("downwards, array element", N, a[i] == 4 + prefix[i + 1] && many[1] == 4 + prefix[N] && !many[0] && !many[2]);

#pragma omp target teams num_teams(1)
  {
    shared_sum = 2;
#pragma omp parallel for reduction(inscan, + : shared_sum)
    for (int i = 0; i < n; i++) {
      shared_sum += input(i);
#pragma omp scan inclusive(shared_sum)
      a[i] = shared_sum;
    }
  }
  EXPECT("declare target variable", N, a[i] == 2 + prefix[i + 1] && shared_sum == 2 + prefix[N]);

  sum = 0;
#pragma omp target map(sum)
  {
#pragma omp parallel for reduction(inscan, + : sum) schedule(static)
    for (int i = 0; i < n; i++) {
      a[i] = sum;
#pragma omp scan exclusive(sum)
      if (input(i) == 0)
        continue;
      sum += input(i);
    }
#pragma omp parallel for reduction(inscan, + : sum) schedule(dynamic, 7)
    for (int i = 0; i < n; i++) {
      const int value = input(i);
      sum += value;
#pragma omp scan inclusive(sum)
      if (i % 2)
        continue;
      b[i] = sum - value;
    }
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 0; i++) {
      sum++;
#pragma omp scan inclusive(sum)
      a[i] = sum;
    }
  }
  EXPECT("schedules, continue, no iterations", N,
         a[i] == prefix[i] && b[i] == (i % 2 ? -1 : prefix[N] + prefix[i]) && sum == 2 * prefix[N]);
}

int main(void) {
  for (int i = 0; i < N; i++)
    prefix[i + 1] = prefix[i] + input(i);
  places(N);
  clauses(N);
  printf("%s\n", failures ? "FAIL" : "PASS");
  return failures != 0;
}
