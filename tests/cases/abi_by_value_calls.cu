// Non-trivial objects are passed by value through virtual, indirect and recursive calls, in CUDA without -fgpu-rdc.
#include "parts/by_value_calls.h"
#include "parts/check.h"

__global__ void kernel(int depth, int *out) { atomicOr(out, failed_calls(depth)); }

int main(int argc, char **) {
  int *out, failures = -1;
  cudaMalloc(&out, sizeof failures);
  cudaMemset(out, 0, sizeof failures);
  cudaDeviceSetLimit(cudaLimitStackSize, 8192);
  kernel<<<2, 64>>>(argc + 1, out);
  cudaMemcpy(&failures, out, sizeof failures, cudaMemcpyDeviceToHost);
  CHECK(failures, 0);
  return verdict();
}
