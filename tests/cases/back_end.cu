// Ordered atomics, alloca and conversions of 128-bit integers compile in CUDA.
#include "parts/back_end.h"
#include "parts/check.h"

__global__ void run(int *results, int one) { results[1] = wrongInBackEnd(results, one); }

int main(int one, char **) {
  int *onDevice, results[2] = {};
  cudaMalloc(&onDevice, sizeof results);
  run<<<1, 1>>>(onDevice, one);
  cudaMemcpy(results, onDevice, sizeof results, cudaMemcpyDeviceToHost);
  CHECK(results[0], 6), CHECK(results[1], 0);
  return verdict();
}
