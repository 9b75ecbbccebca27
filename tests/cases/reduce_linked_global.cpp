// A `declare target link` variable can be both mapped and reduced.
#include "parts/check.h"

long total = 3, bins[4], step = 2;
#pragma omp declare target link(total, bins, step)

static long scaled(int i) { return i * step; }

int main() {
#pragma omp target teams distribute parallel for map(total) map(to : step) reduction(+ : total)
  for (int i = 0; i < 100; i++)
    total += scaled(i);
  CHECK(total, 9903);
#pragma omp target teams distribute parallel for map(bins) reduction(+ : bins)
  for (int i = 0; i < 100; i++)
    bins[i % 4] += i;
  CHECK(bins[1], 1225);
#pragma omp target map(total)
  {
    total = 1;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < 100; i++)
      total += i;
  }
  CHECK(total, 4951);

  long seen = 0;
#pragma omp target map(to : total, step) map(seen)
  {
#pragma omp parallel for reduction(+ : total, step)
    for (int i = 0; i < 10; i++)
      total++, step++;
    seen = total + scaled(1000);
  }
  CHECK(seen, 16961), CHECK(total, 4951);
  return verdict();
}
