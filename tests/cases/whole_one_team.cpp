// Loops in target regions with no teams that would go wrong if several blocks stood in for their one team.
#include "parts/check.h"
#include <omp.h>

constexpr int N = 20000;
static int x[N];

static void asks() {
  int teams = 0, beyond = 0;
#pragma omp target parallel for reduction(max : teams)
  for (int i = 0; i < N; i++)
    teams = omp_get_num_teams();
  CHECK(teams, 1);
#pragma omp target parallel for reduction(+ : beyond)
  for (int i = 0; i < N; i++)
    beyond += omp_get_thread_num() != i % omp_get_num_threads();
  CHECK(beyond, 0);
}

// With one thread, each iteration can rely on the one before.
static void limits() {
  x[0] = 1;
#pragma omp target parallel for thread_limit(1) map(x)
  for (int i = 1; i < N; i++)
    x[i] = x[i - 1] + 1;
  CHECK(x[N - 1], N);
#pragma omp target parallel for num_threads(1) map(x)
  for (int i = 1; i < N; i++)
    x[i] = x[i - 1] + 2;
  CHECK(x[N - 1], 2 * N - 1);
#pragma omp target thread_limit(x[0]) map(x)
  {
    int step = 3;
#pragma omp parallel for
    for (int i = 1; i < N; i++)
      x[i] = x[i - 1] + step;
  }
  CHECK(x[N - 1], 3 * N - 2);
}

static int peek(unsigned long address) { return *reinterpret_cast<int *>(address); }

static void preludes() {
  int runs = 0;
  x[0] = 1;
#pragma omp target map(x, runs)
  {
    runs++;
#pragma omp parallel for
    for (int i = 1; i < N; i++)
      x[i] = 1;
  }
  CHECK(runs, 1);
#pragma omp target map(x)
  {
    const int first = x[0];
#pragma omp parallel for
    for (int i = 0; i < N; i++)
      x[i] += first;
  }
  CHECK(x[N - 1], 2);
#pragma omp target map(x)
  {
    const int first = peek(reinterpret_cast<unsigned long>(x));
#pragma omp parallel for
    for (int i = 0; i < N; i++)
      x[i] += first;
  }
  CHECK(x[N - 1], 4);
}

static void locals() {
  int found = 0, counted = 0, last = 0;
#pragma omp target map(found)
  {
    int flags[2] = {}, *flag = flags;
#pragma omp parallel for
    for (int i = 0; i < N; i++)
      if (i == 0 || i == N / 2)
        flag[i != 0] = 1;
    found = flags[0] + flags[1];
  }
  CHECK(found, 2);
#pragma omp target map(counted)
  {
    int count = 0, sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < N; i++) {
      sum++;
#pragma omp scan inclusive(sum)
#pragma omp atomic
      count += sum % 2;
    }
    counted = count;
  }
  CHECK(counted, N / 2);
#pragma omp target parallel for lastprivate(last) map(last)
  for (int i = 0; i < N; i++)
    last = i;
  CHECK(last, N - 1);
}

static void skipped(int n) {
  int runs = 0;
#pragma omp target map(x, runs)
  {
    if (n > 0) {
#pragma omp parallel for
      for (int i = 0; i < n; i++)
        x[i] = 0;
    }
    runs++;
  }
  CHECK(runs, 1);
}

int main() {
  asks();
  limits();
  preludes();
  locals();
  skipped(0);
  return verdict();
}
