// Ordered loops and schedule(runtime) beside a reduction: the order, and which thread gets which iteration.
#include "parts/check.h"
#include <initializer_list>
#include <omp.h>

constexpr int N = 203;
struct Log {
  int order[N], owner[N], count;
};

#pragma omp declare target
static void note(Log &log, int i) {
  log.owner[i] = omp_get_thread_num();
#pragma omp ordered
  log.order[log.count++] = i;
}
#pragma omp end declare target

static int ownerOfRun(int i, int n, int threads) {
  const int size = n / threads, inLonger = n % threads * (size + 1);
  return i < inLonger ? i / (size + 1) : n % threads + (i - inLonger) / size;
}

int main() {
  for (int threads : {1, 33, 64})
    for (int n : {0, 5, N}) {
      Log chunks{}, runs{}, dynamic{}, set{};
      long sum = 0;
      int last = -1, team = 0;
#pragma omp target parallel num_threads(threads) map(sum, last, team)
      {
#pragma omp for ordered schedule(static, 3) reduction(+ : sum) nowait
        for (int i = 0; i < n; i++)
          sum += i, note(chunks, i);
#pragma omp for ordered schedule(static) reduction(+ : sum) lastprivate(last)
        for (unsigned long i = 0; i < n; i++)
          sum += i, last = i, note(runs, i);
#pragma omp for ordered schedule(dynamic, 2) reduction(+ : sum)
        for (int i = 0; i < n; i++)
          sum += i, note(dynamic, i);
#pragma omp for ordered schedule(runtime) reduction(+ : sum)
        for (int i = 0; i < n; i++)
          sum += i, note(set, i);
#pragma omp master
        team = omp_get_num_threads();
      }
#pragma omp target teams distribute parallel for schedule(runtime) reduction(+ : sum) num_teams(3) thread_limit(threads)
      for (int i = 0; i < n; i++)
        sum += i;
      CHECK(sum, 5 * (n * (n - 1) / 2));
      CHECK(n == 0 || last == n - 1, true);
      for (int i = 0; i < n; i++) {
        for (const Log *log : {&chunks, &runs, &dynamic, &set})
          CHECK(log->order[i], i);
        CHECK(chunks.owner[i], i / 3 % team);
        CHECK(runs.owner[i], ownerOfRun(i, n, team));
      }
    }

  for (omp_sched_t kind : {omp_sched_static, omp_sched_dynamic, omp_sched_guided, omp_sched_auto})
    for (int chunk : {0, 7}) {
      int sum = 0, owner[N], team = 0;
#pragma omp target map(sum, team) thread_limit(64)
      {
        omp_set_schedule(kind, chunk);
#pragma omp parallel for schedule(runtime) reduction(+ : sum) reduction(max : team)
        for (int i = 0; i < N; i++)
          sum += i, owner[i] = omp_get_thread_num(), team = omp_get_num_threads();
      }
      CHECK(sum, N * (N - 1) / 2);
      for (int i = 0; i < N && kind == omp_sched_static; i++)
        CHECK(owner[i], chunk ? i / chunk % team : ownerOfRun(i, N, team));
    }
  return verdict();
}
