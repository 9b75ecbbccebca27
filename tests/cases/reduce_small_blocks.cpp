// In a block of 1 or 2 threads, the variables that the runtime allocates do not overlap from 256 bytes on.
#include "parts/check.h"

struct View {
  int *volatile cells;
};

static long filled(const View &view, int count, int first) {
  long before = 0;
  for (int k = 0; k < count; k++)
    before += first < 0 ? view.cells[k] : (view.cells[k] = first + k);
  return before;
}

template <int Count> static long nested(int first) {
  int cells[Count];
  filled({cells}, Count, first);
  long inner = 0;
  if constexpr (Count > 16)
    inner = nested<Count / 2>(7 * first);
  return inner + filled({cells}, Count, -1);
}

int main() {
  long want = 0;
  for (int i = 0; i < 20; i++)
    want += nested<64>(i);
  for (int threads = 1; threads < 4; threads++) {
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(3) thread_limit(threads)
    for (int i = 0; i < 20; i++)
      sum += nested<64>(i);
    CHECK(sum, want);
  }
  return verdict();
}
