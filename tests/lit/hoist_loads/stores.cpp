// In a kernel that reduces across teams, loads start before stores that may alias them.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O3 -mllvm -warpfold-batch-loops=false -Rpass=warpfold-reduce -Rpass-missed=warpfold-reduce %s 2>%t.err \
// RUN:   | FileCheck %s --check-prefix=IR
// RUN: grep -E 'WF13[78]' %t.err | sort -t: -k2n | uniq | FileCheck %s --implicit-check-not=WF13
// RUN: %omp_ir %wf -O3 -mllvm -warpfold-hoist-loads=false -Rpass=warpfold-reduce %s 2>&1 | not grep WF137

// IR-LABEL: define {{.*}}fires
// IR: [[EARLY:%[0-9]+]] = load double
// IR-NEXT: store double 3.0
// IR: select i1 {{.*}}, double 3.0{{.*}}, double [[EARLY]]

#define LOOP(...) \
  _Pragma("omp target teams distribute parallel for reduction(+ : s) is_device_ptr(x, y, k, l)") for (long i = 0; i < n; i++) { __VA_ARGS__; }

typedef double __attribute__((aligned(4))) Unaligned;

void fires(double &s, double *x, double *y, int *k, int *l, long n) {
  // CHECK: stores.cpp:[[#@LINE+1]]:{{.*}} later loads start before this store, and take its value if they have its address [WF137]
  LOOP(x[i] = 3; s += y[i])
}

void declines(double &s, double *x, double *y, int *k, int *l, long n) {
  // CHECK: stores.cpp:[[#@LINE+1]]:{{.*}} later loads wait for this store: they have another type [WF138]
  LOOP(x[i] = 3; s += ((char *)y)[i])
  // CHECK: stores.cpp:[[#@LINE+1]]:{{.*}} they may overlap it in part [WF138]
  LOOP(x[i] = 3; s += ((Unaligned *)y)[i])
  // CHECK: stores.cpp:[[#@LINE+1]]:{{.*}} their addresses depend on a later load or call [WF138]
  LOOP(k[i] = 3; s += l[l[i]])
  // CHECK: stores.cpp:[[#@LINE+1]]:{{.*}} there are too many [WF138]
  LOOP(x[3 * i] = x[3 * i + 1] = x[3 * i + 2] = 3; s += y[i] + y[2 * i] + y[4 * i])
  // CHECK: stores.cpp:[[#@LINE+1]]:{{.*}} the kernel has variables on the stack [WF138]
  LOOP(volatile int kept = 0; x[i] = 3; s += y[i])
}

// Nothing passes what may synchronise, and a loop with no reduction has threads enough.
void unrelated(double &s, double *x, double *y, int *k, int *l, long n) {
  LOOP(x[i] = 3; s += ((volatile double *)y)[i])
  LOOP(x[i] = 3; __atomic_fetch_add(k, 1, __ATOMIC_RELAXED); s += y[i])
#pragma omp target teams distribute parallel for is_device_ptr(x, y)
  for (long i = 0; i < n; i++)
    x[2 * i] = 3, x[2 * i + 1] = y[i];
}
