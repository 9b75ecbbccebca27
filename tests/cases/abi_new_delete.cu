// Sized, array and aligned new and delete, in CUDA.
#include "parts/new_delete.h"
#include <cstdio>

__global__ void kernel(int n, int *total) { atomicAdd(total, churn(n)); }

int main(int argc, char **) {
  const int n = argc + 2, want = 64 * (2 * n + 2);
  int *total, got = 0;
  cudaMalloc(&total, sizeof got);
  cudaMemcpy(total, &got, sizeof got, cudaMemcpyHostToDevice);
  kernel<<<2, 32>>>(n, total);
  cudaMemcpy(&got, total, sizeof got, cudaMemcpyDeviceToHost);
  std::printf("%s got %d, want %d\n", got == want ? "PASS" : "FAIL", got, want);
  return got != want;
}
