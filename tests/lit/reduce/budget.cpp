// Each kernel has one budget of shared memory, which counts the program's own. Arrays go in the dynamic share of a
// kernel that cannot touch it.
// REQUIRES: llvm19+
// DEFINE: %{remarks} = %omp_ir %wf -O2 -Rpass=warpfold %s 2>&1 >/dev/null
// RUN: %{remarks} | grep WF105 | FileCheck %s
// RUN: %{remarks} -DSTATIC | grep WF105 | FileCheck %s --check-prefix=FULL
// RUN: %{remarks} -mllvm -warpfold-dynamic-share=false | grep WF105 | FileCheck %s --check-prefix=FULL
// FULL-NOT: a team in shared memory
// FULL: in global memory
// FULL-NOT: a team in shared memory

#pragma omp begin declare target
#ifdef STATIC
[[clang::loader_uninitialized]] int __attribute__((address_space(3))) table[11000];
#endif
extern "C" void *llvm_omp_target_dynamic_shared_alloc();
extern int __attribute__((address_space(3))) unsized[];
int elsewhere(int);
static int own(int i) { return static_cast<int *>(llvm_omp_target_dynamic_shared_alloc())[i]; }
static int assembly(int i) {
  asm("" : "+r"(i));
  return i;
}
#pragma omp end declare target

#define COUNT(WEIGHT) \
  _Pragma("omp target teams distribute parallel for reduction(+ : a)") for (int i = 0; i < n; i++) a[i % 6000] += WEIGHT

void count(int n, int (&a)[6000], int (&b)[6000], int (*pointer)(int)) {
  // CHECK: budget.cpp:[[#@LINE+2]]:{{.*}} in shared memory
  // CHECK-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in global memory
#pragma omp target teams distribute parallel for reduction(+ : a, b)
  for (int i = 0; i < n; i++)
    a[i % 6000]++, b[i % 700]++;

  // Another kernel's arrays do not count.
  // CHECK-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in shared memory
  COUNT(1);
  // CHECK-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in global memory
  COUNT(own(i));
  // CHECK-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in global memory
  COUNT(unsized[i]);
  // CHECK-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in global memory
  COUNT(elsewhere(i));
  // CHECK-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in global memory
  COUNT(pointer(i));
  // CHECK-NEXT: budget.cpp:[[#@LINE+1]]:{{.*}} in global memory
  COUNT(assembly(i));
}
