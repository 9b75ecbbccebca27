// A static with no lock gets one, also in a function that is copied. Where it cannot, a remark says why.
// RUN: %omp_ir %wf -O0 -fno-threadsafe-statics -Rpass=warpfold -Rpass-missed=warpfold %s 2>&1 \
// RUN:   | FileCheck %s
// RUN: %omp_ir -O0 -fno-threadsafe-statics %s | sed 's/"target-cpu"="sm_90"/"target-cpu"="sm_60"/' \
// RUN:   | %opt -passes=warpfold-abi -pass-remarks-missed=warpfold -disable-output 2>&1 | FileCheck %s --check-prefix=OLD
// CHECK: static 'first(Owner, int)::kept' is constructed by one thread while the others wait [WF254]
// CHECK: define internal {{.*}}@_Z5first5Owneri.by_address(
// CHECK: call i32 @__cxa_guard_acquire(
// OLD: several threads may construct static 'first(Owner, int)::kept', which has no lock: before sm_70{{.*}} [WF262]

#pragma omp begin declare target
struct Owner {
  ~Owner() {}
};

int first(Owner, int n) {
  static int kept = n;
  return kept;
}

int caller(int n) { return first(Owner(), n); }
#pragma omp end declare target
