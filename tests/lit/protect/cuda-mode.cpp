// A variable on the stack of a function that starts a region moves to shared memory, and the kernel stays generic.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes -fopenmp-cuda-mode %s \
// RUN:   | %opt -passes=warpfold-reduce -pass-remarks=warpfold-repair -S 2>&1 | FileCheck %s --check-prefix=MOVED
// MOVED: stack variable of 8 bytes moved to shared memory{{.*}} [WF507]
// MOVED: @__warpfold_team_variable = internal addrspace(3)
// MOVED: call void @__warpfold_sequential_only()

// With recursion each call needs a place, on the heap.
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes -fopenmp-cuda-mode -DRECURSIVE %s | %opt -passes=warpfold-reduce -S \
// RUN:   | FileCheck %s --check-prefix=HEAP
// HEAP: call ptr @__warpfold_heap_home

// That holds even for a team of 33, which only SPMD mode gives. A GPU hangs in a recursive function's SPMD regions.
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes -fopenmp-cuda-mode -DRECURSIVE '-DCLAUSE=num_threads(33)' %s \
// RUN:   | %opt -passes=warpfold-reduce -S | FileCheck %s --check-prefix=GENERIC
// GENERIC: call void @__warpfold_sequential_only

#ifndef CLAUSE
#define CLAUSE
#endif

long triangle(int n) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum) CLAUSE
  for (int i = 0; i < n; i++)
    sum += i;
#ifdef RECURSIVE
  sum += n > 0 ? triangle(n - 1) : 0;
#endif
  return sum;
}

void rows(long *out) {
#pragma omp target teams distribute is_device_ptr(out)
  for (int row = 0; row < 9; row++)
    out[row] = triangle(row);
}
