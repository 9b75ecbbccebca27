// The initializer runs once for each private copy that OpenMP defines, and each copy is combined and destroyed once.
#include "parts/check.h"
#include <omp.h>

#pragma omp declare target
long made, destroyed, misused;
void count(long &counter) {
#pragma omp atomic
  counter++;
}
int nextWeight() { return 1; }
#pragma omp end declare target

// A new copy is no identity: it counts itself.
template <int Words> struct Census {
  long copies[Words];
  const Census *self = this;
  bool combined = false;
  explicit Census(int weight = nextWeight()) { copies[0] = copies[Words - 1] = weight, count(made); }
  Census(const Census &) = delete;
  ~Census() {
    if (omp_is_initial_device())
      return;
    count(self == this && combined ? destroyed : misused);
    self = nullptr;
  }
  void add(Census &other) {
    if (other.self != &other || other.combined || combined)
      count(misused);
    other.combined = true;
    copies[Words - 1] = copies[0] += other.copies[Words - 1];
  }
};

template <class T> void expect(T &total, long copies) {
  long counts[3];
#pragma omp target map(from : counts)
  {
    counts[0] = made, counts[1] = destroyed, counts[2] = misused;
    made = destroyed = misused = 0;
  }
  CHECK(total.copies[0], copies);
  CHECK(counts[0], copies);
  CHECK(counts[1], copies);
  CHECK(counts[2], 0);
  total.copies[0] = 0;
}

template <int Words> void run(int teams, int threads) {
  using T = Census<Words>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))
  T total(0);
  long all = 0;
#pragma omp target parallel reduction(+ : total, all) num_threads(threads) map(total, all)
  all++;
  expect(total, all);

#pragma omp target teams reduction(+ : total) num_teams(teams) thread_limit(1)
  ;
  expect(total, teams);

  all = 0;
#pragma omp target teams reduction(+ : total, all) num_teams(teams) thread_limit(threads)
#pragma omp parallel reduction(+ : total, all)
  all++;
  expect(total, teams + all);

  // One reduction's copies are alive throughout two others.
  all = 0;
#pragma omp target parallel reduction(+ : total, all) num_threads(threads) map(total, all)
  {
    all++;
    static long sink;
    for (int round = 0; round < 2; round++) {
#pragma omp for reduction(+ : sink) nowait
      for (int i = 0; i < 50; i++)
        sink++;
    }
  }
  expect(total, all);
}

int main() {
  run<1>(1, 1);
  run<1>(7, 100);
  // Enough teams for several to follow one another in a slot.
  run<5>(2000, 2);
  run<40>(5, 33);
  run<2000>(3, 20);
  return verdict();
}
