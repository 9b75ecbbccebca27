// A seed changes the order of blocks, warps and lanes, repeatably, and shows a race that the plain order hides.
// RUN: %emu_cuda -O2 %s -o %t
// RUN: %emu_run %t | FileCheck %s --check-prefix=PLAIN
// RUN: %emu_run WARPFOLD_EMULATOR_SEED=1 %t > %t.1
// RUN: %emu_run WARPFOLD_EMULATOR_SEED=1 %t | diff - %t.1
// RUN: %emu_run WARPFOLD_EMULATOR_SEED=2 %t | not diff - %t.1
// RUN: FileCheck %s --check-prefix=SEEDED < %t.1
// PLAIN: displaced 0, stale 0, lost 0
// SEEDED: displaced {{[1-9][0-9]*}}, stale {{[1-9][0-9]*}}, lost {{[1-9][0-9]*}}
#include <cstdio>

__device__ int tickets, displaced, stale, total;

__global__ void racy() {
  const int number = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&displaced, atomicAdd(&tickets, 1) != number);
  // A barrier is missing.
  __shared__ volatile int block;
  if (threadIdx.x == 0)
    block = blockIdx.x;
  atomicAdd(&stale, block != blockIdx.x);
  // This is not atomic.
  *(volatile int *)&total += 1;
}

__global__ void show() { printf("displaced %d, stale %d, lost %d\n", displaced, stale, tickets - total); }

int main() {
  racy<<<20, 96>>>();
  show<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
