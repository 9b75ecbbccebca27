// A construct in a device function uses its private copies of global variables, on the device and on the host.
#include "parts/check.h"
#include <initializer_list>

#pragma omp begin declare target
constexpr int N = 200;
int scratch = 7, start = 3, last, counter = -1, stepped;

void shared_out(int *cells) {
#pragma omp for private(scratch) firstprivate(start) lastprivate(last)
  for (int i = 0; i < N; i++)
    scratch = i, start++, last = scratch, cells[i] = scratch + (start > 3);
#pragma omp for
  for (counter = 0; counter < N; counter++)
    cells[counter] += counter;
#pragma omp for linear(stepped : 2)
  for (int i = 0; i < N; i++)
    cells[i] += stepped, stepped += 2;
#pragma omp single private(scratch)
  scratch = 1, cells[0] += scratch;
}

void with_own_region(int *cells) {
#pragma omp parallel private(scratch) num_threads(4)
  {
    scratch = 5;
#pragma omp for
    for (int i = 0; i < N; i++)
      cells[i] += scratch;
#pragma omp task firstprivate(start)
    start = 0;
  }
}

int untouched() { return scratch == 7 && start == 3 && counter == -1 && last == N - 1 && stepped == 2 * N; }
#pragma omp end declare target

int main() {
  for (const bool offloads : {true, false}) {
    int cells[N], wrong = 0, kept;
#pragma omp target parallel num_threads(6) map(from : cells) if (target : offloads)
    shared_out(cells);
#pragma omp target map(cells) map(from : kept) if (offloads)
    with_own_region(cells), kept = untouched();
    for (int i = 0; i < N; i++)
      wrong += cells[i] != 4 * i + 6 + (i == 0);
    CHECK(wrong, 0), CHECK(kept, 1);
  }
  return verdict();
}
