// A combined construct becomes one loop with eight loads in flight and no runtime; each step has its own switch.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %opt -passes=warpfold-reduce,verify -warpfold-repair-lists=false -S %t.ll | FileCheck %s --check-prefix=ON \
// RUN:   --implicit-check-not='call void @__kmpc_parallel' --implicit-check-not='call {{.*}}static_init' \
// RUN:   --implicit-check-not='call {{.*}}get_fixed_buffer'
// RUN: %omp_ir %wf -O3 %s | grep -E 'load double|^ +br ' | FileCheck %s --check-prefix=LOADS
// RUN: %omp_ir %wf -O3 -DSIMD=simd %s | grep -E 'load double|^ +br ' | FileCheck %s --check-prefix=LOADS

// RUN: %opt -passes=warpfold-reduce -warpfold-fuse-loops=false -S %t.ll | FileCheck %s --check-prefix=NO-FUSE
// RUN: %opt -passes=warpfold-reduce -warpfold-direct-regions=false -S %t.ll | FileCheck %s --check-prefix=NO-DIRECT
// RUN: %opt -passes=warpfold-reduce -warpfold-scratch-pool=false -S %t.ll | FileCheck %s --check-prefix=NO-POOL
// RUN: %opt -passes=warpfold-reduce -warpfold-batch-loops=false -pass-remarks=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO-BATCH --implicit-check-not=WF104
// RUN: %opt -passes=warpfold-reduce -warpfold-tile-loops=false -pass-remarks=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO-TILE

#ifndef SIMD
#define SIMD
#endif

double sum(const double *x, long n) {
  double s = 0;
#pragma omp target teams distribute parallel for SIMD reduction(+ : s) is_device_ptr(x)
  for (long i = 0; i < n; i++)
    s += x[i];
  return s;
}

// ON: _kernel_environment = {{.*}} i32 0, i32 0 }, ptr
// ON: @__warpfold_pool_v1 = common {{.*}} zeroinitializer
// ON: call i32 @__warpfold_reduce_teams_by_block(
// ON: call i32 @__warpfold_reduce_bytes(

// Eight loads, with no branch between them.
// LOADS: load double
// LOADS-NEXT: load double
// LOADS-NEXT: load double
// LOADS-NEXT: load double
// LOADS-NEXT: load double
// LOADS-NEXT: load double
// LOADS-NEXT: load double
// LOADS-NEXT: load double
// LOADS-NEXT: br

// NO-FUSE: call void @__kmpc_distribute_static_init_8(
// NO-DIRECT-NOT: call void @__kmpc_distribute_static_init_8(
// NO-DIRECT: call void @__kmpc_parallel_
// NO-POOL: _kernel_environment = {{.*}} i32 8, i32 2049 }, ptr
// NO-BATCH: [WF103]
// NO-TILE: loop runs 8 iterations at a time, so that
