// A combined target construct brings back its `lastprivate` and `linear` scalars with no `map` clause.
#include "parts/check.h"

static double plain = -1;

template <class T> T lastOf(int n, bool offload) {
  T last = -1;
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last) num_teams(3) if (target : offload)
  for (int i = 0; i < n; i++)
    sum += i, last = T(i % 100);
  CHECK(sum, n * (n - 1) / 2);
  return last;
}

static void throughReference(short &last) {
  long sum = 0;
#pragma omp target parallel for reduction(+ : sum) lastprivate(last, plain) nowait depend(out : last)
  for (int i = 0; i < 300; i++)
    sum += last = i, plain = i / 2.0;
#pragma omp taskwait
  CHECK(sum, 44850);
}

int main() {
  CHECK(lastOf<int>(1000, true), 99), CHECK(lastOf<float>(778, true), 77), CHECK(lastOf<char>(5, true), 4);

  short last = 0;
  throughReference(last);
  CHECK(last, 299), CHECK(plain, 149.5);

  int i = -1, odd = 1;
  long sum = 0;
#pragma omp target parallel for reduction(+ : sum) lastprivate(i) linear(odd : 2) num_threads(32)
  for (i = 0; i < 100; i++)
    sum += odd, odd += 2;
  CHECK(sum, 10000), CHECK(i, 100), CHECK(odd, 201);

  int both = 7, mapped = 1, pair[2] = {3, 4};
#pragma omp target parallel for firstprivate(both, mapped, pair) lastprivate(both, mapped, pair) map(mapped)           \
    num_threads(32)
  for (int k = 0; k < 32; k++)
    both += k, mapped += k, pair[1] += k;
  CHECK(both, 38), CHECK(mapped, 32), CHECK(pair[0], 3), CHECK(pair[1], 35);

  // Only a construct inside it reduces.
  long row = -1;
#pragma omp target teams distribute lastprivate(row) num_teams(2)
  for (int r = 0; r < 5; r++) {
    row = r;
#pragma omp parallel for reduction(+ : row)
    for (int k = 0; k < 10; k++)
      row += k;
  }
  CHECK(row, 49);

  const auto inLambda = [&] {
#pragma omp target simd reduction(+ : sum) lastprivate(i)
    for (int k = 0; k < 7; k++)
      sum += i = k;
  };
  inLambda();
  CHECK(sum, 10021), CHECK(i, 6);
  return verdict();
}
