// Which constructs call the runtime that completes an object, and when the front end asks for all of one.
// REQUIRES: llvm19
// DEFINE: %{host} = %omp -nogpulib --offload-host-only -fno-discard-value-names -S -emit-llvm %wf %s -o -
// RUN: %{host} | FileCheck %s
// RUN: %{host} -mllvm -warpfold-repair-objects=false | FileCheck %s --check-prefix=OFF
// RUN: %{host} -DUNIFIED | not grep __warpfold_lend_objects
// OFF-NOT: i64 281474976712193
// OFF-NOT: __warpfold_{{lend_objects|enter_data}}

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
// CHECK: [[LENT:%.*]] = call i32 @__warpfold_lend_objects_v1(
// CHECK: call i32 @__tgt_target_kernel(
// CHECK: call void @__warpfold_return_objects_v1({{.*}}, i32 [[LENT]])
void Meter::escapes() {
#pragma omp target
  count = elsewhere();
}

void Meter::stays() {
#pragma omp target
  count = here();
}

// CHECK-LABEL: define {{.*}} @_ZN5Meter5enterEv(
// CHECK: call void @__warpfold_enter_data_v1({{.*}}, i32 0, ptr [[TYPES:%[0-9]+]])
// CHECK-NEXT: call void @__tgt_target_data_begin_mapper({{.*}}, ptr [[TYPES]], ptr null, ptr null)
void Meter::enter() {
#pragma omp target enter data map(to : cells[0 : count])
}

// CHECK-LABEL: define {{.*}} @_ZN5Meter4exitEv(
// CHECK-NOT: __warpfold
// CHECK: call void @__tgt_target_data_end_mapper(
// CHECK: call void @__warpfold_enter_data_v1({{.*}}, i32 1, ptr
// CHECK: call void @__warpfold_exit_data_v1(
// CHECK-NEXT: call void @__tgt_target_data_end_mapper(
void Meter::exit() {
#pragma omp target exit data map(from : cells[0 : count])
#pragma omp target data map(cells[0 : count])
  scale++;
}

// CHECK-LABEL: define {{.*}} @numbers(
// CHECK-NOT: __warpfold_{{lend_objects|enter_data}}
// CHECK: ret void
extern "C" void numbers(int *pointer, int *other, int n) {
  int table[4] = {};
#pragma omp target data map(pointer[0 : n], table)
#pragma omp target map(pointer[0 : n])
  pointer[0] = table[n] + other[0];
}
