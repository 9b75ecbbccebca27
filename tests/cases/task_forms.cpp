// The clauses that a task may have beside a reduction, with and without the runtime.
// warpfold-check: source parts/task_helper.cpp
#include "parts/check.h"
#include "parts/tracked.h"
#include <omp.h>

#pragma omp declare target
long inOtherFile(long value);

struct alignas(64) Counted {
  long value = 3;
  Counted() = default;
  Counted(const Counted &other) : value(other.value) { trackedCount(trackedLive, 1); }
  ~Counted() {
    trackedCount(trackedLive, -1);
    trackedCount(trackedFaults, value != 3);
  }
};

template <bool Visible> long through(long value) {
  if constexpr (Visible)
    return value;
  else
    return inOtherFile(value);
}

void descend(long &sum, int depth) {
#pragma omp task in_reduction(+ : sum)
  {
    sum += depth;
    if (depth > 1)
      descend(sum, depth - 1);
  }
}
#pragma omp end declare target

template <bool Visible> void run(int zero) {
  long sum = 0, last = -1;
  static Counted &counted = *new Counted;
#pragma omp target map(sum, last) map(to : counted)
#pragma omp taskgroup task_reduction(+ : sum)
  {
#pragma omp task in_reduction(+ : sum) untied
    {
      long kept = zero;
      sum += 1;
      for (int step = 0; step < 10; step++) {
#pragma omp taskyield
        kept++;
      }
      sum += through<Visible>(kept);
    }
#pragma omp task in_reduction(+ : sum) if (zero) depend(in : zero) untied
    sum += through<Visible>(100);
#pragma omp task in_reduction(+ : sum) final(zero) priority(2)
    sum += through<Visible>(1000);
#pragma omp taskloop in_reduction(+ : sum) lastprivate(last)
    for (int i = 0; i < 5; i++)
      sum += through<Visible>(10000), last = i;
#pragma omp taskloop in_reduction(+ : sum)
    for (int i = 0; i < zero; i++)
      sum += through<Visible>(7);
  }
  CHECK(sum, 51111);
  CHECK(last, 4);

  sum = 0;
#pragma omp target parallel reduction(task, + : sum) map(to : counted) num_threads(32)
#pragma omp task in_reduction(+ : sum) firstprivate(counted)
  sum += through<Visible>(counted.value);
  CHECK(sum, 96);
  CHECK(trackedProblems(), 0);

  // Each team starts its region several times.
  sum = 0;
#pragma omp target teams distribute parallel for reduction(task, + : sum) num_teams(2) thread_limit(32)                \
    dist_schedule(static, 40)
  for (int i = 0; i < 300; i++)
#pragma omp task in_reduction(+ : sum)
    sum += through<Visible>(i);
  CHECK(sum, 150 * 299);
}

int main(int argc, char **) {
  run<true>(argc - 1);
  run<false>(argc - 1);

  long sum = 0;
#pragma omp target map(sum)
#pragma omp taskgroup task_reduction(+ : sum)
  descend(sum, 3);
  CHECK(sum, 6);

  // These need what only the runtime gives: a private copy that is not on the stack, and control variables of their
  // own.
  int own = 5, before, after;
  sum = 0;
#pragma omp target map(sum) map(from : before, after)
#pragma omp taskgroup task_reduction(+ : sum)
  {
#pragma omp task in_reduction(+ : sum) firstprivate(own)
    {
#pragma omp atomic
      own++;
      sum += own;
    }
    omp_sched_t kind;
    omp_get_schedule(&kind, &before);
#pragma omp task in_reduction(+ : sum)
    omp_set_schedule(omp_sched_dynamic, 77), sum += 10;
    omp_get_schedule(&kind, &after);
  }
  CHECK(sum, 16);
  CHECK(after, before);

  long outer = 0, inner = 0;
#pragma omp target map(outer, inner)
#pragma omp taskgroup task_reduction(+ : outer)
  for (int i = 0; i < 10; i++)
#pragma omp task in_reduction(+ : outer) shared(inner)
  {
    outer += i;
#pragma omp task untied shared(inner)
#pragma omp atomic
    inner++;
  }
  CHECK(outer, 45);
  CHECK(inner, 10);
  return verdict();
}
