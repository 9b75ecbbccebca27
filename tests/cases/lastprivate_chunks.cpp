// lastprivate and linear beside a reduction, where the runtime misjudges who runs the last chunk.
#include "parts/check.h"
#include <initializer_list>

template <class Index> void checkCombined(Index n, int chunk, int threads) {
  long sum = 0, inChunks = -1, inSimd = -1, inTeams = -1;
#pragma omp target teams distribute parallel for schedule(static, chunk) lastprivate(inChunks) map(inChunks)           \
    reduction(+ : sum) num_teams(3) thread_limit(threads)
  for (Index i = 0; i < n; i++)
    sum += i, inChunks = i;
#pragma omp target teams distribute parallel for simd schedule(simd : static, 4) lastprivate(inSimd) map(inSimd)       \
    reduction(+ : sum) num_teams(3) thread_limit(threads)
  for (Index i = 0; i < n; i++)
    sum += i, inSimd = i;
#pragma omp target teams distribute parallel for dist_schedule(static, chunk) lastprivate(inTeams) map(inTeams)        \
    reduction(+ : sum) num_teams(7) thread_limit(threads)
  for (Index i = 0; i < n; i++)
    sum += i, inTeams = i;
  CHECK(sum, 3 * long(n * (n - 1) / 2));
  for (long last : {inChunks, inSimd, inTeams})
    CHECK(last, long(n - 1));
}

// 2^32 leaves 4 when divided by 7, so the runtime also picks the fourth thread after the right one.
void checkUnsigned(unsigned n) {
  int sum = 0, last = -1, steps = 0;
#pragma omp target parallel for num_threads(7) schedule(static, 1) lastprivate(last) linear(steps : 2)                 \
    reduction(+ : sum) map(last, steps)
  for (unsigned i = 0; i < n; i++)
    sum += i, last = i, steps += 2;
  CHECK(sum, int(n * (n - 1) / 2));
  CHECK(last, int(n - 1));
  CHECK(steps, int(2 * n));
}

int main() {
  for (int n : {2, 333})
    for (int threads : {32, 45}) {
      checkCombined<int>(n, 5, threads);
      checkCombined<unsigned>(n, 1, threads);
      checkCombined<unsigned long>(n, 3, threads);
    }
  for (unsigned n = 1; n < 10; n++)
    checkUnsigned(n);
  return verdict();
}
