// Multiple and virtual inheritance, thunks, covariant returns and calls during construction, in CUDA.
#include "parts/hierarchies.h"

__global__ void kernel(int n, int *out) { run_all(n, out); }

int main(int argc, char **) {
  int *out, got[kinds] = {};
  cudaMalloc(&out, sizeof got);
  kernel<<<1, 1>>>(argc + 2, out);
  cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
  return report(argc + 2, got);
}
