// ptxas is not told a bound under which any block fits, unless an iteration has a loop. The launch still has it.
// REQUIRES: llvm19+
// RUN: %omp -nogpulib --offload-device-only -S %wf -O3 %s -o - | FileCheck %s
// RUN: %omp -nogpulib --offload-device-only -S %wf -O3 %s -o - | not grep 'maxntid 128\|maxntid 256'
// RUN: %omp_ir %wf -O3 %s | FileCheck %s --check-prefix=LAUNCH

#define KERNEL(NAME, ...)                                               \
  extern "C" void NAME(int *x) {                                        \
    _Pragma(TEXT(omp target teams distribute parallel for __VA_ARGS__))   \
    for (int i = 0; i < 999; i++) x[i] = i;                             \
  }
#define TEXT(...) #__VA_ARGS__

// LAUNCH: _plain_l{{[0-9]+}}_kernel_environment = {{.*}} i32 1, i32 128,
KERNEL(plain, )
// LAUNCH: _fits_l{{[0-9]+}}_kernel_environment = {{.*}} i32 1, i32 256,
KERNEL(fits, thread_limit(256))
// CHECK-DAG: .maxntid 257
KERNEL(large, thread_limit(257))

// CHECK-DAG: .maxntid 96
void inner(int *x, int n) {
#pragma omp target teams distribute parallel for thread_limit(96)
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      x[i] += x[n + k];
}
