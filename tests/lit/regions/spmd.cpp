// An SPMD kernel starts a region itself, for the whole block or a part, unless the region needs the runtime.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -gline-tables-only -Xclang -disable-llvm-passes %s \
// RUN:   | %opt -passes=warpfold-reduce,verify -pass-remarks=warpfold -pass-remarks-missed=warpfold -S 2>&1 \
// RUN:   | FileCheck %s

extern "C" int omp_get_thread_num(), omp_get_level();

void launch(int *x, int n) {
  // CHECK-DAG: spmd.cpp:[[#@LINE+1]]:{{.*}} region is called directly{{.*}} [WF113]
#pragma omp target parallel is_device_ptr(x)
  x[omp_get_thread_num()] = 1;

  // CHECK-DAG: spmd.cpp:[[#@LINE+1]]:{{.*}} region is called directly{{.*}} [WF113]
#pragma omp target parallel for num_threads(n) is_device_ptr(x)
  for (int i = 0; i < n; i++)
    x[i] = 2;

  // CHECK-DAG: spmd.cpp:[[#@LINE+1]]:{{.*}} starts this region: {{.*}}omp_get_level{{.*}} [WF159]
#pragma omp target parallel is_device_ptr(x)
  x[omp_get_thread_num()] = omp_get_level();
}

// CHECK: call void @__kmpc_parallel_
// CHECK-NOT: call void @__kmpc_parallel_
