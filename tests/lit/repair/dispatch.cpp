// A dynamic schedule and the barrier after it do without the runtime, whether or not the kernel reduces.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 %s > %t.ll
// RUN: %opt -passes=warpfold-repair -pass-remarks=warpfold -pass-remarks-missed=warpfold -S %t.ll 2>%t.err \
// RUN:   | FileCheck %s --check-prefixes=CHECK,DISPATCH,BARRIER
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// REMARK-DAG: loop gets its chunks without the runtime's racy dispatcher [WF108]
// REMARK-DAG: barrier is replaced by one that works for a team of any size [WF504]

// RUN: %opt -passes=warpfold-repair -warpfold-repair-dispatch=false -S %t.ll \
// RUN:   | FileCheck %s --check-prefixes=CHECK,BARRIER --implicit-check-not=__warpfold_dispatch
// RUN: %opt -passes=warpfold-repair -warpfold-repair-barriers=false -S %t.ll \
// RUN:   | FileCheck %s --check-prefixes=CHECK,DISPATCH --implicit-check-not=__warpfold_team_barrier

// RUN: opt -S < %t.ll > %t.stock.ll
// RUN: %opt -passes=warpfold-repair -warpfold-repair=false -S < %t.ll | diff %t.stock.ll -

// CHECK-LABEL: define {{.*}}_reduces_l{{[0-9]+}}(
// DISPATCH: call void @__warpfold_dispatch_start(
// DISPATCH: call i32 @__warpfold_dispatch_next(
// BARRIER: call void @__warpfold_team_barrier()
extern "C" void reduces(int &total) {
#pragma omp target parallel map(total)
#pragma omp for schedule(dynamic) reduction(+ : total)
  for (int i = 0; i < 99; i++)
    total += i;
}

// CHECK-LABEL: define {{.*}}_ordered_l{{[0-9]+}}(
// DISPATCH: call void @__warpfold_dispatch_start_as_set({{.*}}, i32 1)
extern "C" void ordered(int &total) {
#pragma omp target parallel for schedule(runtime) ordered reduction(+ : total)
  for (int i = 0; i < 99; i++)
    total += i;
}

// CHECK-LABEL: define {{.*}}_plain_l{{[0-9]+}}(
// DISPATCH: call void @__warpfold_dispatch_start{{[.0-9]*}}(
// BARRIER: call void @__warpfold_team_barrier()
extern "C" void plain(int *x) {
#pragma omp target parallel is_device_ptr(x)
#pragma omp for schedule(dynamic)
  for (int i = 0; i < 99; i++)
    x[i] = i;
}
