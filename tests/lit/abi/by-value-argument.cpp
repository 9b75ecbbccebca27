// A call through a function that is passed as an argument folds away, although OpenMPOpt passes a copy of that function.
// RUN: %omp_ir %wf -O2 %s | FileCheck %s
// CHECK-LABEL: define {{.*}} @run(
// CHECK-NOT: call
// CHECK: ret i32 6

#pragma omp begin declare target
struct Owner {
  int value;
  ~Owner() {}
};
inline int twice(Owner owner) { return 2 * owner.value; }
static int apply(int (*function)(Owner)) { return function(Owner{3}); }
static int middle() { return apply(twice); }
extern "C" int run() { return middle(); }
#pragma omp end declare target
