// A kernel's sequential code branches on a local that a callee has filled. OpenMPOpt would give each thread a copy of
// it, and let only thread 0 run the callee's store.
#include "parts/check.h"
#include <omp.h>

constexpr int rows = 4, n = 70;

template <int> static void fill(long *at, long value) { *at = value; }
template <int Id> static long viaLocal(long value) {
  long local[3] = {};
  fill<Id>(local + value % 3, value);
  return local[0] + local[1] + local[2];
}
static long viaLambda(long value) {
  long local = 0;
  [&] { local = value; }();
  return local;
}

// `omp_get_level` keeps the plugin from starting the region itself.
#define TRY(VALUE, DIRECTIVE)                                                                                          \
  {                                                                                                                    \
    long out[rows] = {};                                                                                               \
    _Pragma("omp target teams distribute num_teams(2)") for (int row = 0; row < rows; row++) {                         \
      long sum = 0;                                                                                                    \
      if (VALUE) {                                                                                                     \
        _Pragma(DIRECTIVE) for (int i = 0; i < n; i++) sum += omp_get_level();                                         \
      }                                                                                                                \
      out[row] = sum;                                                                                                  \
    }                                                                                                                  \
    CHECK(out[0], 0), CHECK(out[rows - 1], n);                                                                         \
  }

int main() {
  TRY(viaLocal<0>(row), "omp parallel for reduction(+ : sum)")
  TRY(viaLocal<1>(row) + viaLocal<1>(row), "omp parallel for reduction(+ : sum)")
  TRY(viaLocal<2>(row) + viaLocal<2>(row), "omp parallel for reduction(+ : sum) num_threads(8)")
  TRY(viaLambda(row), "omp parallel for reduction(+ : sum)")
  return verdict();
}
