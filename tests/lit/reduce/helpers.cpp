// The runtime's calls and callbacks are gone, only clang's own code constructs an object, the output
// is valid, the same each time, and a second run changes nothing.
// RUN: %omp_ir -O0 -g %s > %t.stock.ll
// RUN: %opt -passes=warpfold-reduce,verify -S < %t.stock.ll > %t.once.ll
// RUN: FileCheck %s --implicit-check-not=reduce_nowait_v2 --implicit-check-not=@_omp_reduction_ \
// RUN:   --implicit-check-not=__warpfold_hook --implicit-check-not=__warpfold_entry \
// RUN:   --implicit-check-not='call void @_ZN5Owner{{[CD]}}' < %t.once.ll
// RUN: %opt -passes=warpfold-reduce -S < %t.stock.ll | diff %t.once.ll -
// RUN: %opt -passes=warpfold-reduce -S < %t.once.ll | diff <(opt -S < %t.once.ll) -
// RUN: %opt -passes=warpfold-reduce -warpfold-reduce=false -S < %t.stock.ll | diff <(opt -S < %t.stock.ll) -

struct Owner {
  explicit Owner(int size = 7);
  Owner(const Owner &) = delete;
  ~Owner();
  void add(const Owner &);
};
#pragma omp declare reduction(+ : Owner : omp_out.add(omp_in))

void sum(Owner &total) {
#pragma omp target teams reduction(+ : total)
  ;
}

// CHECK: call void @__warpfold_reduce_teams_place(
// CHECK: call void @llvm.memset
// CHECK: call void @_ZN5OwnerC1Ei(ptr {{.*}}, i32 {{.*}}7)
// CHECK: call i32 @__warpfold_reduce_teams_objects(
// CHECK: call void @__warpfold_reduce_teams_finish(

// CHECK-LABEL: define internal void @__warpfold_destroy(
// CHECK: call void @_ZN5OwnerD1Ev(
