// The runtime API, printf, the device heap, and virtual calls across kernels and files.
// RUN: %emu_cuda -O0 -g -fgpu-rdc --offload-new-driver %s %S/Inputs/square.cu -o %t
// RUN: %emu_run %t | FileCheck %s
// RUN: %emu_run WARPFOLD_EMULATOR_OPTIMIZE=always WARPFOLD_EMULATOR_SMS=7 %t | FileCheck %s
#include "Inputs/expect.h"
#include "Inputs/shape.h"
#include <cstdlib>

#define REQUIRE(condition) ((condition) || (std::printf("FAIL line %d\n", __LINE__), std::exit(1), 0))

__constant__ int table[4] = {1, 2, 3, 4};
__device__ const int *into_table = &table[2];
__device__ Shape *shape;

struct Big {
  char tag;
  double values[40];
};

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ double spoil(Big copy) { return copy.values[39] = -copy.values[39]; }

__global__ void arguments(char small, Big big, short medium, int *pinned, int *managed) {
  EXPECT(small == -3 && medium == 300 && big.tag == 'x');
  EXPECT(spoil(big) == -2.5 && big.values[39] == 2.5);
  EXPECT(*into_table == 30 && table[3] == 4 && fibonacci(7) == 13);
  atomicAdd(pinned, *managed);
}

__global__ void make_square(Shape **slot, double side) { *slot = new_square(side); }

__global__ void use_shape() {
  EXPECT(shape->area() == 9);
  EXPECT(malloc(9 << 20) == nullptr);
  free(shape);
  // CHECK: [-7|  2.50|ab   |ffffffffff|c|1e+30|0042|%|abc]
  printf("[%d|%6.2f|%-5s|%llx|%c|%g|%04hu|%%|%.3s]\n", -7, 2.5f, "ab", 0xffffffffffull, 'c', 1e30, 42, "abcdef");
}

__global__ void __launch_bounds__(64) bounded() {}

int main() {
  cudaDeviceProp device;
  int multiprocessors;
  REQUIRE(!cudaGetDeviceProperties(&device, 0));
  REQUIRE(!cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  REQUIRE(device.major == 9 && device.minor == 0 && device.warpSize == 32 && device.totalGlobalMem > 1 << 30);
  REQUIRE(device.multiProcessorCount == multiprocessors && device.maxThreadsPerMultiProcessor == 2048);
  REQUIRE(device.maxThreadsPerBlock == 1024 && device.maxThreadsDim[2] == 64 && device.maxGridSize[1] == 65535);
  REQUIRE(device.sharedMemPerBlock == 48 << 10 && device.sharedMemPerBlockOptin == 227 << 10);
  REQUIRE(device.sharedMemPerMultiprocessor == 228 << 10 && device.regsPerMultiprocessor == 65536);
  REQUIRE(device.canMapHostMemory && device.concurrentKernels && device.unifiedAddressing && device.managedMemory);
  REQUIRE(device.maxBlocksPerMultiProcessor == 32 && device.regsPerBlock == 65536 && device.totalConstMem == 65536);

  REQUIRE(!cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10));
  int *pinned, *managed, *plain, thirty = 30;
  REQUIRE(!cudaMallocHost(&pinned, 4) && !cudaMallocManaged(&managed, 4) && !cudaMalloc(&plain, 4));
  REQUIRE(!cudaMemcpyToSymbol(table, &thirty, 4, 8));
  *pinned = 0;
  *managed = 2;
  Big big{'x'};
  big.values[39] = 2.5;
  arguments<<<3, 5>>>(-3, big, 300, pinned, managed);
  REQUIRE(!cudaDeviceSynchronize() && *pinned == 30);

  REQUIRE(cudaMemcpyToSymbol(table, &thirty, 4, 16) == cudaErrorInvalidValue);
  REQUIRE(!cudaFree(plain) && cudaFree(plain) == cudaErrorInvalidValue);
  REQUIRE(cudaGetLastError() == cudaErrorInvalidValue && cudaGetLastError() == cudaSuccess);
  bounded<<<1, 65>>>();
  REQUIRE(cudaGetLastError() != cudaSuccess);
  bounded<<<0, 1>>>();
  REQUIRE(cudaGetLastError() != cudaSuccess);

  Shape **slot;
  REQUIRE(!cudaGetSymbolAddress((void **)&slot, shape));
  make_square<<<1, 1>>>(slot, 3);
  use_shape<<<1, 1>>>();
  // CHECK: PASS
  return verdict();
}
