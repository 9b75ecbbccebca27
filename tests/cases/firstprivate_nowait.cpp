// A deferred construct gets the values that its firstprivate variables had when it was reached.
#include "parts/check.h"
#include <atomic>

constexpr int Rounds = 4;
struct Large {
  int at[400];
};

int main() {
  int storage[Rounds] = {}, *out = storage, gate;
  std::atomic<bool> isOpen = false;
#pragma omp target data map(out[0 : Rounds])
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    // No launch can run before every variable has changed or gone.
#pragma omp task depend(out : gate) shared(isOpen)
    while (!isOpen)
      ;
    double small[2] = {};
    Large large = {}, &alias = large;
    for (int round = 0; round < Rounds; round++) {
      small[1] = round + 1, large.at[399] = 10 * (round + 1);
      const auto put = [out, round](int value) { out[round] = value + 100 * (round + 1); };
#pragma omp target firstprivate(small, alias) depend(in : gate) nowait
      put(small[1] + alias.at[399]);
    }
    small[1] = large.at[399] = -1;
    isOpen = true;
#pragma omp taskwait
  }
  for (int round = 0; round < Rounds; round++)
    CHECK(storage[round], 111 * (round + 1));
  return verdict();
}
