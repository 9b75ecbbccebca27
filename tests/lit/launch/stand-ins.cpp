// Which constructs call the runtime that completes an object, and when the front end asks for all of one.
// REQUIRES: llvm19
// DEFINE: %{host} = %omp -nogpulib --offload-host-only -fno-discard-value-names -S -emit-llvm %wf %s -o -
// RUN: %{host} | FileCheck %s --implicit-check-not='call void @__tgt_target_data_{{begin|end}}'
// RUN: %{host} -mllvm -warpfold-repair-objects=false | FileCheck %s --check-prefix=OFF
// RUN: %{host} -DUNIFIED | not grep -E '__warpfold_(lend_objects|start_data)'
// OFF-NOT: i64 281474976712193
// OFF-NOT: __warpfold_{{lend_objects|start_data}}

#ifdef UNIFIED
#pragma omp requires unified_shared_memory
#endif

struct Meter {
  int count, scale, *cells;

  int elsewhere();
  int here() { return scale; }
  void escapes(), stays(), enter(), exit();
};

// The entry for the whole object is implicit, `close, to`, and a member of the first.
// CHECK: @.offload_maptypes = {{.*}} [i64 32, i64 281474976712193, i64 281474976711171]
// CHECK: @.offload_maptypes.{{.*}} [i64 32, i64 281474976711171, i64 281474976712195]

// CHECK-LABEL: define {{.*}} @_ZN5Meter7escapesEv(
// CHECK: [[LENT:%.*]] = call i32 @__warpfold_lend_objects_v2(
// CHECK: call i32 @__tgt_target_kernel(
// CHECK: call void @__warpfold_return_objects_v2({{.*}}, i32 [[LENT]])
void Meter::escapes() {
#pragma omp target
  count = elsewhere();
}

void Meter::stays() {
#pragma omp target
  count = here();
}

// CHECK-LABEL: define {{.*}} @_ZN5Meter5enterEv(
// CHECK: [[BEGIN:%.*]] = call ptr @__warpfold_start_data_v1({{.*}}, i32 8, ptr [[TYPES:%[0-9]+]], ptr %{{[0-9]+}})
// CHECK-NEXT: call void [[BEGIN]]({{.*}}, ptr [[TYPES]], ptr null, ptr null)
// CHECK: call void @__warpfold_finish_data_v1(
void Meter::enter() {
#pragma omp target enter data map(to : cells[0 : count])
}

// CHECK-LABEL: define {{.*}} @_ZN5Meter4exitEv(
// CHECK: call ptr @__warpfold_start_data_v1({{.*}}, i32 9, ptr
// CHECK: call ptr @__warpfold_start_data_v1({{.*}}, i32 12, ptr
// CHECK: call ptr @__warpfold_start_data_v1({{.*}}, i32 13, ptr
void Meter::exit() {
#pragma omp target exit data map(from : cells[0 : count])
#pragma omp target data map(cells[0 : count])
  scale++;
}

// CHECK-LABEL: define {{.*}} @numbers(
// CHECK: call ptr @__warpfold_start_data_v1({{.*}}, i32 4, ptr
// CHECK-NOT: __warpfold_lend_objects
// CHECK: ret void
extern "C" void numbers(int *pointer, int *other, int n) {
  int table[4] = {};
#pragma omp target data map(pointer[0 : n], table)
#pragma omp target map(pointer[0 : n])
  pointer[0] = table[n] + other[0];
}
