// Each kernel has one budget of shared memory, which counts the program's own.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass=warpfold %s 2>&1 >/dev/null | grep WF105 | FileCheck %s --check-prefixes=CHECK,SMALL
// RUN: %omp_ir %wf -O2 -Rpass=warpfold -mllvm -warpfold-shared-memory=32768 %s 2>&1 >/dev/null | grep WF105 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,LARGE
// RUN: %omp_ir %wf -O2 -Rpass=warpfold -DDYNAMIC %s 2>&1 >/dev/null | grep WF105 | FileCheck %s --check-prefix=FULL
// RUN: %omp_ir %wf -O2 -Rpass=warpfold -DSTATIC %s 2>&1 >/dev/null | grep WF105 | FileCheck %s --check-prefix=FULL
// FULL-COUNT-3: in global memory

#pragma omp begin declare target
#ifdef STATIC
[[clang::loader_uninitialized]] int __attribute__((address_space(3))) table[11000];
#endif
extern "C" void *llvm_omp_target_dynamic_shared_alloc();
#ifdef DYNAMIC
void *dynamicShare() { return llvm_omp_target_dynamic_shared_alloc(); }
#endif
#pragma omp end declare target

void count(int n, int (&a)[768], int (&b)[768]) {
  // CHECK: budget.cpp:[[#@LINE+3]]:{{.*}} in shared memory
  // SMALL-NEXT: budget.cpp:[[#@LINE+2]]:{{.*}} in global memory
  // LARGE-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in shared memory
#pragma omp target teams distribute parallel for reduction(+ : a, b)
  for (int i = 0; i < n; i++)
    a[i % 768]++, b[i % 700]++;

  // Another kernel's arrays do not count.
  // CHECK-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in shared memory
#pragma omp target teams distribute parallel for reduction(+ : a)
  for (int i = 0; i < n; i++)
    a[i % 768]++;
}
