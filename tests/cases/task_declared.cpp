// A task's declared reduction gets a copy from its initializer, and only what the combiner takes reaches the original.
#include "parts/check.h"

struct Bins {
  int used = 0, counts[4] = {}, scratch = 0;
  void add(int i) { scratch = i + 1, counts[i % used]++; }
  void merge(const Bins &other) {
    used = other.used > used ? other.used : used;
    for (int k = 0; k < other.used; k++)
      counts[k] += other.counts[k];
  }
};
#pragma omp declare reduction(+ : Bins : omp_out.merge(omp_in)) initializer(omp_priv = Bins{4})

static void deposit(Bins &bins, int i) {
#pragma omp task in_reduction(+ : bins)
  {
    bins.add(i);
#pragma omp cancel taskgroup if (i < 0)
  }
}

int main(int count, char **) {
  Bins one, grid, helped, many[3];
  long plain = 0;
  const int length = count + 1;
#pragma omp target parallel num_threads(32) map(plain)
#pragma omp single
  {
#pragma omp taskloop reduction(+ : one, plain)
    for (int i = 0; i < 200; i++) {
      if (i == 2)
        continue;
      one.add(i), plain += i;
    }
#pragma omp taskloop collapse(2) reduction(+ : grid, many[1 : 2])
    for (int i = 0; i < 5; i++)
      for (int k = 0; k < 4; k++)
        grid.add(k), many[1 + i % 2].add(k);
#pragma omp taskgroup task_reduction(+ : helped)
    for (int i = 0; i < 40; i++)
      deposit(helped, i);
  }
  CHECK(one.used, 4), CHECK(one.counts[1], 50), CHECK(one.counts[2], 49), CHECK(one.scratch, 0), CHECK(plain, 19898);
  CHECK(grid.counts[3], 5), CHECK(many[0].used, 0), CHECK(many[1].counts[3], 3), CHECK(many[2].counts[0], 2);
  CHECK(helped.counts[3], 10), CHECK(helped.scratch, 0);

  // A section of run-time length is updated in place.
  Bins objects[2] = {{4}, {4}};
  long numbers[2] = {};
#pragma omp target parallel num_threads(32)
#pragma omp single
#pragma omp taskgroup task_reduction(+ : objects[0 : length], numbers[0 : length])
  for (int i = 0; i < 6; i++)
#pragma omp task in_reduction(+ : objects[0 : length], numbers[0 : length])
    objects[i % 2].add(i), numbers[i % 2] += i;
  CHECK(objects[1].counts[1], 2), CHECK(numbers[0], 6), CHECK(numbers[1], 9);

  Bins all;
#pragma omp target parallel num_threads(32) reduction(task, + : all)
#pragma omp task in_reduction(+ : all)
  all.add(1);
  CHECK(all.counts[1], 32), CHECK(all.scratch, 0);
  return verdict();
}
