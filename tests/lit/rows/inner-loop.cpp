// A `loop` within a distributed loop runs in parallel, where one thread for each row would do worse.
// REQUIRES: llvm19+
// DEFINE: %{remarks} = %omp_ir %wf -O2 -w -fno-caret-diagnostics -Rpass=warpfold-rows -Rpass-missed=warpfold-rows %s
// RUN: %{remarks} 2>&1 >/dev/null | FileCheck %s --implicit-check-not=WF
// RUN: %{remarks} -mllvm -warpfold-share-loops=false 2>&1 >/dev/null | not grep WF

// The front end's annotations would keep their variables in memory.
// RUN: %omp_ir %wf -O0 %s | not grep 'call.*llvm.var.annotation'

#define TEXT(...) #__VA_ARGS__
#define PRODUCT(NAME, CLAUSES, LENGTH, BODY, AFTER)                          \
  void NAME(long rows, int n, float *a, float *x, float *y) {                \
    _Pragma("omp target teams loop") for (long r = 0; r < rows; r++) {       \
      float s = 0;                                                           \
      _Pragma(TEXT(omp loop CLAUSES)) for (int j = 0; j < LENGTH; j++) BODY; \
      AFTER;                                                                 \
      y[r] = s;                                                              \
    }                                                                        \
  }

// CHECK-DAG: inner-loop.cpp:[[#@LINE+1]]:{{.*}} inner loop runs in parallel{{.*}} [WF126]
PRODUCT(plain, reduction(+ : s), n, s += a[r * n + j] * x[j], )
// CHECK-DAG: inner-loop.cpp:[[#@LINE+1]]:{{.*}} [WF126]
PRODUCT(stores, , n, a[r * n + j] *= 2, )
// CHECK-DAG: inner-loop.cpp:[[#@LINE+1]]:{{.*}} [WF126]
PRODUCT(calls, reduction(max : s), 100, s = __builtin_fmaxf(s, a[r * n + j]), )

PRODUCT(bound, reduction(+ : s) bind(thread), n, s += a[r * n + j], )
PRODUCT(few, reduction(+ : s), 8, s += a[r * n + j], )
// CHECK-DAG: inner-loop.cpp:[[#@LINE+1]]:{{.*}} strides through memory{{.*}} [WF165]
PRODUCT(transposed, reduction(+ : s), n, s += a[j * rows + r] * x[j], )
// CHECK-DAG: inner-loop.cpp:[[#@LINE+1]]:{{.*}} no inner loop walks along memory of the row's own{{.*}} [WF165]
PRODUCT(window, reduction(+ : s), n, s += a[r + j] * x[j], )
// CHECK-DAG: inner-loop.cpp:[[#@LINE+1]]:{{.*}} repeat a serial loop{{.*}} [WF165]
PRODUCT(refined, reduction(+ : s), n, s += a[r * n + j], for (int k = 0; k < n; k++) s = s * s + 1)

#pragma omp declare reduction(own:float : omp_out *= omp_in) initializer(omp_priv = 1)
// CHECK-DAG: inner-loop.cpp:[[#@LINE+1]]:{{.*}} sets a variable that is used after it{{.*}} [WF165]
PRODUCT(declared, reduction(own : s), n, s *= a[r * n + j], )

// They repair nothing.
// RUN: %warpfold explain %s | not grep 'before clang compiles it'
