// A 12-byte type with 4-byte alignment is never read 8 bytes at a time, and ptxas accepts the result.
// REQUIRES: device-runtime
// RUN: %omp_ir -O0 %s | %opt -passes=warpfold-reduce -S | FileCheck %s
// RUN: %omp %wf -O0 -g -c %s -o %t.o
// RUN: %omp %wf -O3 -c %s -o %t.o

struct Three {
  float x[3];
};
#pragma omp declare reduction(+ : Three : omp_out.x[2] += omp_in.x[2])

void sum(Three &total) {
#pragma omp target parallel reduction(+ : total)
  total.x[2]++;
}

// CHECK-LABEL: define internal void @__warpfold_shuffle(
// CHECK-COUNT-3: load i32, ptr %{{[0-9]+}}, align 4
// CHECK-NOT: load i
// CHECK: ret void
