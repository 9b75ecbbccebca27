// A kernel with floating-point bins is held to the registers on which its teams count, if it needs no more.
// REQUIRES: llvm19, device-runtime
// RUN: %omp %wf -O3 -Rpass=warpfold -c %s -o %t.o 2>&1 | grep WF139 | sort -t: -k2n | FileCheck %s --implicit-check-not=WF139
// RUN: %omp %wf -O3 -mllvm -warpfold-registers=false -Rpass=warpfold -c %s -o %t.o 2>&1 | not grep WF139

#define TEXT(...) #__VA_ARGS__
#define SUM(CLAUSES, ...) \
  _Pragma(TEXT(omp target teams distribute parallel for reduction(+ : h) CLAUSES)) for (int i = 0; i < n; i++) { __VA_ARGS__; }
[[gnu::noinline]] double apart(double x) { return x / 3; }

void kernels(int n, const int *k, const double *w, double (&h)[256]) {
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} at most 80 registers{{.*}} [WF139]
  SUM(, h[k[i]] += w[i])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} at most 96 registers{{.*}} [WF139]
  SUM(, h[k[i]] += w[i]; h[k[i] + 1] -= w[i])
  SUM(thread_limit(1024), h[k[i]] += w[i])
  SUM(, h[k[i]] += apart(w[i]))
}
