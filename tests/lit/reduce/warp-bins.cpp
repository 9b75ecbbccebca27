// A warp shares a floating-point array only if no thread can tell, and none can be kept waiting.
// REQUIRES: llvm19+
// RUN: env MALLOC_PERTURB_=1 %omp_ir %wf -O2 -Rpass=warpfold-reduce -Rpass-missed=warpfold-reduce %s 2>%t.err | FileCheck %s --check-prefix=IR
// RUN: grep -E 'WF120|WF162' %t.err | sort -t: -k2n | FileCheck %s
// RUN: %omp_ir %wf -O2 -mllvm -warpfold-warp-bins=false %s | not grep vote.ballot
// RUN: %omp_ir %wf -O0 -mllvm -warpfold-count-bins=false -Rpass=warpfold %s 2>&1 | not grep 'integer counts'

// IR-NOT: atomicrmw fadd
// IR: @llvm.nvvm.vote.ballot.sync(i32 -1,
// IR-NOT: atomicrmw fadd

#define TEXT(...) #__VA_ARGS__
#define LOOP(CLAUSES, ...) \
  _Pragma(TEXT(omp target teams distribute parallel for CLAUSES is_device_ptr(k, w))) for (int i = 0; i < n; i++) { __VA_ARGS__; }
#define SUM(...) LOOP(reduction(+ : h), __VA_ARGS__)

void shared(int *k, const double *w, int n, double (&h)[256], float (&f)[16], double (&large)[4000], double *s) {
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} array of 256 numbers replaced by updates in lane order of one copy a warp in shared memory [WF120]
  SUM(h[k[i]] += w[i])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} in shared memory [WF120]
  SUM(if (w[i] > 0) h[k[i]] -= w[i] * w[i]; h[k[0]]++)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} array of 16 numbers {{.*}} [WF120]
  LOOP(reduction(max : f), const float v = w[i]; if (v > f[k[i]]) f[k[i]] = v)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} one copy a warp in global memory [WF120]
  LOOP(reduction(+ : large), large[k[i]] += w[i])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} private section replaced {{.*}} [WF120]
  LOOP(reduction(+ : s [0:n]), s[k[i]] += w[i])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} [WF120]
  SUM(h[k[i]]++; _Pragma("omp atomic") k[n]++)
}

void counted(int *k, const double *w, int n, double (&h)[256], float (&f)[16], double *s) {
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} replaced by integer counts in one copy a warp in shared memory [WF120]
  SUM(h[k[i]]++; if (w[i] > 0) h[0] += 2)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} private section replaced by integer counts
  LOOP(reduction(+ : s [0:n]), s[k[i]] = 1 + s[k[i]])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} in lane order
  SUM(h[k[i]] += 0.5)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} in lane order
  SUM(h[k[i]]--)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} in lane order
  SUM(h[k[i]] += 1e10)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} in lane order
  SUM(h[k[i]] += 2 * w[i])
  // Clang makes `poison` of this, which is a constant with no value.
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} in lane order
  SUM(if (n < 0) h[k[i]] += 1 / 0)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} in lane order
  LOOP(reduction(+ : f), f[k[i]]++)
  // CHECK-COUNT-2: bins.cpp:[[#@LINE+1]]:{{.*}} in lane order
  LOOP(reduction(+ : h, s [0:n]), h[k[i]]++; s[k[i]] += w[i])
}

void kept(int *k, const double *w, int n, double (&h)[256]) {
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} floating-point array stays private: it is used other than by updating{{.*}} [WF162]
  SUM(if (h[k[i]] < 9) h[k[i]] += w[i])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
  SUM(h[k[i]] *= w[i])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
  SUM(double own[256]; (i % 2 ? h : own)[k[i]] += w[i])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} stays private: all threads update the same elements in step
  SUM(for (int j = 0; j < 256; j++) h[j] += w[i + j])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} stays private: an iteration updates it in an inner loop
  SUM(for (int j = 0; j < k[i]; j++) h[k[j]] += w[j])
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} stays private: the loop may wait for another thread
  SUM(while (__atomic_load_n(k, __ATOMIC_RELAXED) < i); h[k[i]]++)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} stays private: the loop may wait for another thread
  SUM(while (*(volatile int *)k < i); h[k[i]]++)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} stays private: the loop may wait for another thread
  SUM(_Pragma("omp critical") h[k[i]]++)
  // CHECK: bins.cpp:[[#@LINE+1]]:{{.*}} stays private: its loop is not a fused construct that every thread
  LOOP(reduction(+ : h) if (parallel : n > 9), h[k[i]]++)
}
