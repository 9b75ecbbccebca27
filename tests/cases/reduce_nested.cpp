// Nested regions of every form, in enough threads that a record for each would not fit the device heap.
#include "parts/check.h"
#include "parts/tracked.h"

using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

int main() {
  const long n = 20000;
  long total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total) num_teams(160) thread_limit(128)
  for (long i = 0; i < n; i++) {
    T t;
    long inner = 0;
    int last = 0;
#pragma omp parallel reduction(+ : t)
    {
      t.value[0]++;
#pragma omp for reduction(+ : inner) lastprivate(last) schedule(static, 2)
      for (int j = 0; j < i % 5; j++) {
        last = j;
#pragma omp parallel for reduction(+ : inner)
        for (unsigned k = 0; k < 3; k++)
          inner += 10;
      }
#pragma omp sections reduction(+ : inner)
      {
#pragma omp section
        inner += 100;
#pragma omp section
        inner += 200;
      }
    }
    total += t.value[0] + inner + last;
  }
  // Over each five iterations: 5 objects, 10 passes of 30, 5 times both sections, and last values of 0, 0, 1, 2, 3.
  CHECK(total, n / 5 * (5 + 300 + 1500 + 6));
  CHECK(trackedProblems(), 0);
  return verdict();
}
