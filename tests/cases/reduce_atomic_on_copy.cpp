// An atomic operation may reach a private copy, although that is on the thread's stack.
#include "parts/check.h"
#include "parts/device_total.h"

void bump(long *counter, long by) {
#pragma omp atomic
  *counter += by;
}

void addToTotal(int n) {
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++)
#pragma omp atomic
    total += i;
}

int main() {
  long sum = 1, mapped = 0;
  double product = 1;
  int most = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32) reduction(+ : sum)                      \
    reduction(* : product) reduction(max : most) map(mapped)
  for (int i = 0; i < 400; i++) {
    bump(i % 2 ? &sum : &mapped, i);
    [&] {
#pragma omp atomic
      product *= i % 100 ? 1 : 2;
    }();
    __atomic_fetch_max(&most, i, __ATOMIC_RELAXED);
  }
  CHECK(sum, 40001);
  CHECK(mapped, 39800);
  CHECK(product, 16);
  CHECK(most, 399);

#pragma omp target
  addToTotal(400);
  CHECK(taken(), 79801);

#pragma omp target parallel num_threads(32) reduction(+ : total)
#pragma omp for
  for (int i = 0; i < 400; i++) {
    bump(&total, i);
#pragma omp atomic
    total += 1;
  }
  CHECK(taken(), 80201);
  return verdict();
}
