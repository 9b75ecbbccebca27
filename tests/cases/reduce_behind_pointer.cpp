// A kernel reaches its only reduction through a virtual call or a function pointer.
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=4096
#include "parts/check.h"

struct alignas(64) Weights {
  int of[3];
};

long total(Weights weights) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 30; i++)
    sum += weights.of[i % 3];
  return sum;
}
long first(Weights weights) { return weights.of[0]; }

struct Measure {
  virtual long operator()(Weights weights) const { return first(weights); }
};
struct Total : Measure {
  long operator()(Weights weights) const override { return total(weights); }
};

int main(int argc, char **) {
  long results[3];
#pragma omp target teams distribute num_teams(2) thread_limit(64)
  for (int row = 0; row < 3; row++) {
    long (*volatile measure)(Weights) = row < argc ? first : total;
    results[row] = measure({{1, row, 0}});
  }
  CHECK(results[0], 1);
  CHECK(results[2], 30);

#pragma omp target teams distribute num_teams(2) thread_limit(64)
  for (int row = 0; row < 3; row++) {
    const Measure plain;
    const Total whole;
    results[row] = (row < argc ? plain : whole)({{2, row, 0}});
  }
  CHECK(results[0], 2);
  CHECK(results[2], 40);

  // Here each thread calls it, and its region is nested.
#pragma omp target parallel for num_threads(32)
  for (int row = 0; row < 3; row++) {
    long (*volatile measure)(Weights) = total;
    results[row] = measure({{3, row, 0}});
  }
  CHECK(results[2], 50);

  // LLVM knows both callees.
#pragma omp target parallel for num_threads(32)
  for (int row = 0; row < 3; row++)
    results[row] = (row < argc ? first : total)({{4, row, 0}});
  CHECK(results[2], 60);

#pragma omp target teams distribute parallel for num_teams(2) thread_limit(16)
  for (int row = 0; row < 3; row++)
    results[row] = total({{1, 0, 0}}) + (row < argc ? first : total)({{5, row, 0}});
  CHECK(results[2], 80);
  return verdict();
}
