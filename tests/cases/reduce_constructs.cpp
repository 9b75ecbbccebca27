// An object and a number reduced by every kind of construct, in SPMD and generic mode.
#include "parts/check.h"
#include "parts/tracked.h"
#include <omp.h>

using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in)) initializer(omp_priv = T())

enum : long { n = 3001, sum = n * (n - 1) / 2 };

#pragma omp declare target
void orphaned(long *s) {
#pragma omp for reduction(+ : s[0 : 1])
  for (long i = 0; i < n; i++)
    s[0]++;
}
void opensRegion(T &t) {
#pragma omp parallel for reduction(+ : t)
  for (long i = 0; i < n; i++)
    t.value[0] += i;
}
#pragma omp end declare target

#define CASE(objects, numbers, ...)                                                                                    \
  {                                                                                                                    \
    T t;                                                                                                               \
    long s = 0;                                                                                                        \
    __VA_ARGS__;                                                                                                       \
    CHECK(t.value[0], objects);                                                                                        \
    CHECK(s, numbers);                                                                                                 \
  }
#define LOOP                                                                                                           \
  for (long i = 0; i < n; i++)                                                                                         \
  t.value[0] += i, s++
#define OMP(text) _Pragma(#text)

// clang-format off
int main() {
  CASE(sum, n, OMP(omp target parallel for reduction(+ : t, s) map(t, s)) LOOP)
  CASE(sum, n, OMP(omp target parallel for simd reduction(+ : t, s) map(t, s)) LOOP)
  CASE(sum, n, OMP(omp target parallel loop reduction(+ : t, s) map(t, s)) LOOP)
  CASE(sum, n, OMP(omp target teams loop reduction(+ : t, s) num_teams(5)) LOOP)
  CASE(sum, n, OMP(omp target teams distribute reduction(+ : t, s) num_teams(37)) LOOP)
  CASE(sum, n, OMP(omp target teams distribute parallel for simd reduction(+ : t, s) num_teams(5)) LOOP)
  CASE(sum, n, OMP(omp target teams num_teams(5) reduction(+ : t, s)) OMP(omp distribute parallel for reduction(+ : t, s)) LOOP)
  CASE(0, n, OMP(omp target parallel map(s)) orphaned(&s))
  CASE(sum, 0, OMP(omp target map(t)) opensRegion(t))
  CASE(2 * sum, 2 * n, OMP(omp target parallel map(t, s)) {
    OMP(omp for reduction(+ : t, s) nowait) LOOP;
    OMP(omp for reduction(+ : t, s) schedule(static, 7)) LOOP;
  })
  CASE(7, 2, OMP(omp target parallel map(t, s)) OMP(omp sections reduction(+ : t, s)) {
    OMP(omp section) t.value[0] += 3, s++;
    OMP(omp section) t.value[0] += 4, s++;
  })
  CASE(0, 0, OMP(omp target parallel reduction(+ : t, s) map(t, s)) {
    t.value[0] = s = omp_get_thread_num() ? 1 : 1 - omp_get_num_threads();
  })
  CASE(9, 9, OMP(omp target teams reduction(+ : t, s) num_teams(9)) t.value[0]++, s++)
  // Code around the parallel regions makes these kernels generic.
  CASE(2 * sum + 1, 2 * n, OMP(omp target map(t, s)) {
    t.value[0]++;
    OMP(omp parallel for reduction(+ : t, s)) LOOP;
    OMP(omp parallel for reduction(+ : t, s) num_threads(64)) LOOP;
  })
  CASE(3 * sum + 3, 3 * n, OMP(omp target teams reduction(+ : t, s) num_teams(3)) {
    t.value[0]++;
    OMP(omp parallel for reduction(+ : t, s)) LOOP;
  })
  CASE(0, 0, OMP(omp target teams distribute parallel for reduction(+ : t, s)) for (long i = checked; i < 0; i++) s++)
  CHECK(trackedProblems(), 0);
  return verdict();
}
