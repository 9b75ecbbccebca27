// A region's threads share the kernel's scalars and its team's private variables, in each spelling of the directives.
// warpfold-check: flags -fopenmp-version=51
#include "parts/check.h"
#include <omp.h>

constexpr int threads = 64;

#define OMP(...) _Pragma(TEXT(omp __VA_ARGS__))
#define TEXT(...) #__VA_ARGS__
#define ME omp_get_thread_num()

static void expect(int *seen, int want) {
  for (int at = 0; at < threads; at++)
    CHECK(seen[at], want), seen[at] = 0;
}

#define IN_EACH_FORM(WANT, ...)                                                                                        \
  OMP(target teams num_teams(1) thread_limit(threads) map(seen))                                                       \
  OMP(parallel num_threads(threads)) { __VA_ARGS__; }                                                                  \
  expect(seen, WANT);                                                                                                  \
  OMP(target map(seen)) OMP(parallel num_threads(threads)) { __VA_ARGS__; }                                            \
  expect(seen, WANT);                                                                                                  \
  OMP(target map(seen)) OMP(teams num_teams(1) thread_limit(threads)) OMP(parallel num_threads(threads)) {             \
    __VA_ARGS__;                                                                                                       \
  }                                                                                                                    \
  expect(seen, WANT);                                                                                                  \
  OMP(target parallel num_threads(threads) map(seen)) { __VA_ARGS__; }                                                 \
  expect(seen, WANT)

static void raise(int *number) { *number += 7; }

static void handOver(int n, int &referred) {
  int seen[threads], table[2] = {3, 4}, *at = table;
  IN_EACH_FORM(n + 7, if (ME == 40) n += 7; OMP(barrier) seen[ME] = n);
  IN_EACH_FORM(n + 7, OMP(single) raise(&n); seen[ME] = n);
  IN_EACH_FORM(n + threads, OMP(atomic) n++; OMP(barrier) seen[ME] = n);
  IN_EACH_FORM(n + 7, OMP(for reduction(+ : n)) for (int i = 0; i < 7; i++) n++; seen[ME] = n);
  IN_EACH_FORM(referred + 7, OMP(master) referred += 7; OMP(barrier) seen[ME] = referred);
  // Whichever thread is last, all see its number.
  IN_EACH_FORM(1, OMP(critical) n = ME; OMP(barrier) seen[ME] = n; OMP(barrier) const int other = seen[ME ^ 1];
               OMP(barrier) seen[ME] = other == n);
  OMP(target data map(to : table)) { IN_EACH_FORM(4, OMP(single) at++; seen[ME] = *at); }
  OMP(target parallel num_threads(threads) map(seen) shared(n)) {
    OMP(single) n += 7;
    seen[ME] = n;
  }
  expect(seen, n + 7);
  CHECK(n + referred, 3);
  CHECK(at == table, true);
}

static void ofTheTeam() {
  struct {
    int first, second;
  } pair{1, 2};
  int seen[threads], tile[threads];
  OMP(target teams num_teams(1) thread_limit(threads) map(seen) firstprivate(pair) private(tile))
  OMP(parallel num_threads(threads)) {
    tile[ME] = ME;
    if (ME == 40)
      pair.second = 9;
    OMP(barrier)
    seen[ME] = ME + tile[threads - 1 - ME] + pair.first + pair.second;
  }
  expect(seen, threads - 1 + 10);
}

static void acrossTeams(int next) {
  constexpr int tickets = 700;
  int taken[tickets + 1] = {};
  OMP(target teams distribute parallel for map(taken))
  for (int i = 0; i < tickets; i++) {
    int mine;
#pragma omp atomic capture
    mine = next++;
    taken[mine]++;
  }
  OMP(target map(taken))
  OMP(teams distribute num_teams(5))
  for (int i = 0; i < tickets; i++) {
    int mine;
#pragma omp atomic capture
    mine = next++;
    taken[mine]++;
  }
  for (int at = 1; at <= tickets; at++)
    CHECK(taken[at], 2);
  CHECK(next, 1);
}

// A deferred kernel gets the value from when it was reached.
static void deferred() {
  int firsts[3] = {}, order = 0;
  for (int round = 0; round < 3; round++) {
    int next = 10 * round, *first = firsts + round;
    OMP(target teams num_teams(1) map(first [0:1]) nowait depend(inout : order)) {
#pragma omp atomic capture
      *first = next++;
    }
    next = -1;
  }
  OMP(taskwait)
  CHECK(firsts[1] + firsts[2], 30);
}

static void notShared(int n) {
  int seen[threads];
  OMP(target parallel num_threads(threads) default(firstprivate) shared(seen) map(seen)) {
    OMP(barrier) n += 2;
    OMP(barrier) seen[ME] = n;
  }
  expect(seen, n + 2);

  // The host's version has no atomic.
  OMP(target teams num_teams(1) map(seen)) {
#ifdef __NVPTX__
#pragma omp atomic capture
#endif
    seen[0] = ++n;
  }
  CHECK(seen[0], n + 1);
}

int main(int argc, char **) {
  int two = 2 * argc;
  handOver(argc, two);
  ofTheTeam();
  acrossTeams(argc);
  deferred();
  notShared(argc);
  return verdict();
}
