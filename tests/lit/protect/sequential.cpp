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

// A callee that writes to the team's variables gets barriers too. A recursive one keeps the kernel generic.
// RUN: %if llvm19+ %{ %omp_ir %wf -O2 -mllvm -warpfold-direct-teams=false %s | FileCheck %s --check-prefix=MODE %}
struct Counter {
  long count;
  void peek() const {}
  void wrap() {
    if (count > 9)
      count = 0;
  }
  void drain() {
    if (count-- > 9)
      drain(), count *= 2;
  }
};

#define COUNT(METHOD)                                                  \
  extern "C" void METHOD(long *out) {                                  \
    _Pragma("omp target teams is_device_ptr(out)") {                   \
      Counter counter;                                                 \
      long sum = 0;                                                    \
      _Pragma("omp parallel reduction(+ : sum)") sum += counter.count; \
      counter.METHOD();                                                \
      *out = sum + counter.count;                                      \
    }                                                                  \
  }
// MODE: _peek_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
COUNT(peek)
// MODE: _wrap_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
COUNT(wrap)
// MODE: _drain_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 {{[01]}}, i8 {{[01]}}, i8 1,
COUNT(drain)
