// In the sequential part of a generic kernel, barriers surround what OpenMPOpt would leave unordered.
// RUN: %omp_ir -O0 %s | %opt -passes=warpfold-reduce,verify -S | FileCheck %s

struct Pair {
  long a, b;
};

void rows(Pair *out, int n) {
#pragma omp target teams distribute is_device_ptr(out)
  for (int r = 0; r < n; r++) {
    long sum = 1234;
    Pair pair;
#pragma omp parallel reduction(+ : sum)
    pair.a = sum++;
    out[r].b = sum;
    out[r + 1] = pair;
  }
}

// CHECK: call void @__warpfold_sequential_barrier(){{[[:space:]]+}}store i64 1234
// CHECK: call void @__warpfold_sequential_barrier(){{[[:space:]]+}}call void @llvm.memcpy
// CHECK-NEXT: call void @__warpfold_sequential_barrier()
