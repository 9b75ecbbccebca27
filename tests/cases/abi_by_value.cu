// A callee works on the very object that its caller constructs and destroys, in CUDA.
#include "parts/by_value.h"
#include <cstdio>

__global__ void kernel(int depth, int *out) { *out = pass_around(depth); }

int main(int argc, char **) {
  int *out, got = 0;
  cudaMalloc(&out, sizeof got);
  kernel<<<1, 1>>>(argc + 1, out);
  cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost);
  std::printf("%s got %d, want %d\n", got == want ? "PASS" : "FAIL", got, want);
  return got != want;
}
