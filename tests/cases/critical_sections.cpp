// `critical`, nested locks and the other small entry points that the device runtime lacks.
#include "parts/check.h"

#include <omp.h>

static void count(long &counter, omp_nest_lock_t *lock, int depth) {
  omp_set_nest_lock(lock);
  counter++;
  if (depth > 0 && omp_test_nest_lock(lock) == 2)
    counter += 10, omp_unset_nest_lock(lock);
  omp_unset_nest_lock(lock);
}

int main() {
  long sum = 0, twice = 0, counter = 0;
#pragma omp target parallel for map(sum, twice) num_threads(70)
  for (int i = 0; i < 200; i++) {
#pragma omp critical
    {
      sum += i;
#pragma omp critical(inner) hint(omp_sync_hint_contended)
      twice += 2 * i;
    }
  }
  CHECK(sum, 19900), CHECK(twice, 39800);

  long rows[6] = {};
#pragma omp target teams distribute num_teams(3) thread_limit(64)
  for (int row = 0; row < 6; row++) {
#pragma omp critical(rows)
    rows[row] = 1;
#pragma omp parallel for
    for (int i = 0; i < 50; i++)
#pragma omp critical(rows)
      rows[row] += i * row;
  }
  CHECK(rows[5], 1 + 5 * 1225);

  int levels = 0;
#pragma omp target map(counter, levels)
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel for
    for (int i = 0; i < 64; i++)
      count(counter, &lock, i % 2);
    omp_destroy_nest_lock(&lock);
#pragma omp task affinity(counter) shared(levels)
    levels = omp_get_supported_active_levels() + omp_get_max_teams() + omp_get_teams_thread_limit();
#pragma omp taskwait
  }
  CHECK(counter, 64 + 320), CHECK(levels, 1);
  return verdict();
}
