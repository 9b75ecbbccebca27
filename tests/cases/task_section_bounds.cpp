// A task finds its section from a function or a lambda that is apart from the region.
#include "parts/check.h"

static void deposit(long *bins, int value) {
#pragma omp task in_reduction(+ : bins[0 : 2])
  bins[value % 2] += value;
}

static void depositAll(long (&bins)[2], int length) {
#pragma omp taskloop in_reduction(+ : bins[0 : length])
  for (int value = 0; value < 10; value++)
    bins[value % 2] += value;
}

static void depositFirst(long *bins, int value) {
#pragma omp task in_reduction(+ : bins[0])
  bins[0] += value;
}

int main(int count, char **) {
  long store[2] = {}, *bins = store, array[2] = {}, first[1] = {};
  const int length = count + 1;
#pragma omp target parallel num_threads(32) map(bins[0 : 2])
#pragma omp single
  {
#pragma omp taskgroup task_reduction(+ : bins[0 : 2])
    for (int value = 0; value < 10; value++)
      deposit(bins, value);
#pragma omp taskgroup task_reduction(+ : array[0 : length])
    depositAll(array, length);
#pragma omp taskgroup task_reduction(+ : first[0])
    depositFirst(first, 7);
    [&] {
#pragma omp taskloop reduction(+ : bins[0 : length])
      for (int value = 0; value < 10; value++)
        bins[value % length] += value;
    }();
  }
  CHECK(store[0], 40), CHECK(store[1], 50), CHECK(array[1], 25), CHECK(first[0], 7);
  return verdict();
}
