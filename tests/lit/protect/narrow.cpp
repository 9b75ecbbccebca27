// A generic kernel with a small constant thread limit gets room for its main thread's warp, in the PTX too.
// REQUIRES: llvm19+
// RUN: %omp -nogpulib --offload-device-only -S %wf -O3 %s -o - | FileCheck %s
// CHECK: .maxntid 64

void elsewhere();

void sum(long &total) {
#pragma omp target teams reduction(+ : total) thread_limit(7)
  {
    elsewhere();
#pragma omp parallel reduction(+ : total)
    total++;
  }
}
