// Static and dynamic shared memory count together against 48 KiB, until the program asks for more.
// RUN: %emu_cuda -O2 %s -o %t
// RUN: %emu_run %t 2>&1 | FileCheck %s --implicit-check-not=warpfold-emulator
#include <cstdio>

__shared__ volatile char tag[3];
__shared__ volatile int table[5000];
__shared__ volatile double elsewhere[5000];
extern __shared__ volatile char dynamic[];

extern "C" __global__ void with_table(int last) { dynamic[last] = tag[last % 3] = table[last % 5000] = 1; }
extern "C" __global__ void other(int last) { elsewhere[last % 5000] = 1; }

void launch(void (*kernel)(int), int bytes) {
  kernel<<<1, 1, bytes>>>(bytes - 1);
  const cudaError_t refusal = cudaGetLastError();
  std::printf("%d: %s, then %s\n", bytes, cudaGetErrorName(refusal), cudaGetErrorName(cudaDeviceSynchronize()));
}

int main() {
  setbuf(stdout, nullptr);
  // The module has more than 48 KiB, but neither kernel reaches all of it.
  // CHECK: 29136: cudaSuccess, then cudaSuccess
  // CHECK: 9152: cudaSuccess, then cudaSuccess
  launch(with_table, 29136);
  launch(other, 9152);

  // CHECK: warpfold-emulator: shared-limit: 40000 bytes of static and 9153 of dynamic shared memory,
  // CHECK-SAME: above the kernel's limit of 49152; kernel other
  // CHECK: 9153: cudaErrorInvalidValue, then cudaSuccess
  launch(other, 9153);

  // CHECK: 60000: cudaSuccess, then cudaSuccess
  // CHECK: warpfold-emulator: shared-limit: 20003 bytes of static and 60001 of dynamic {{.*}} limit of 80003
  // CHECK: 60001: cudaErrorInvalidValue, then cudaSuccess
  cudaFuncSetAttribute(with_table, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);
  launch(with_table, 60000);
  launch(with_table, 60001);
}
