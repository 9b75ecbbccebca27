// No two kernels share a function that writes.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 %s | %opt -passes=warpfold-reduce -S | grep 'call void @\(put\|keep\|__warpfold_sequential_only\)' \
// RUN:   | FileCheck %s --match-full-lines

extern "C" void put(long *at) { *at = 1; }
extern "C" void keep(long *at) { *at = 2; }

#define KERNEL(HELPER, CLAUSE)                     \
  _Pragma("omp target teams is_device_ptr(out)") { \
    HELPER(out);                                   \
    _Pragma(CLAUSE) out[1]++;                      \
  }

void kernels(long *out) {
  // CHECK:      call void @__warpfold_sequential_only{{[.0-9]*}}()
  // CHECK-NEXT: call void @[[FIRST:put[.0-9]+]]({{.*}}
  KERNEL(put, "omp parallel reduction(+ : out[1])")
  // CHECK-NEXT: call void @__warpfold_sequential_only{{[.0-9]*}}()
  // CHECK-NOT:  {{.*}}@[[FIRST]]({{.*}}
  // CHECK:      call void @put{{[.0-9]+}}({{.*}}
  KERNEL(put, "omp parallel num_threads(1)")
  // CHECK-NEXT: call void @__warpfold_sequential_only{{[.0-9]*}}()
  // CHECK-NEXT: call void @keep{{[.0-9]+}}({{.*}}
  KERNEL(keep, "omp parallel num_threads(1)")
}
