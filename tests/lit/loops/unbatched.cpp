// A loop that is not tiled, or runs one iteration at a time, is told why.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O3 -Rpass-missed=warpfold-loops %s 2>&1 >/dev/null | grep WF158 | FileCheck %s

#define OVER_THE_GRID \
  _Pragma("omp target teams distribute parallel for collapse(2) reduction(+ : sum)") for (int j = 1; j < m - 1; ++j) for (int i = 1; i < n - 1; ++i)

// CHECK: loop keeps each iteration in its thread, and is not tiled: it writes memory
double twoStores(int n, int m, double *a, double *b, const double *c) {
  double sum = 0;
  OVER_THE_GRID {
    a[j * n + i] += c[j * n + i];
    sum += b[j * n + i] -= c[j * n + i];
  }
  return sum;
}

// CHECK: loop runs one iteration at a time: it stores to an array and loads 6 elements
double stencil(int n, int m, double *out, const double *in) {
  double sum = 0;
  OVER_THE_GRID {
    int k = j * n + i;
    out[k] = 4 * in[k] - in[k - 1] - in[k + 1] - in[k - n] - in[k + n];
    sum += out[k];
  }
  return sum;
}
