// dynamic_cast and typeid work on objects from another file, and keep the two files' local classes apart.
// warpfold-check: flags -fgpu-rdc --offload-new-driver
// warpfold-check: source parts/animals_elsewhere.cu
#include "parts/animals.h"
#include "parts/check.h"

__global__ void kernel(int *out) { *out = between_files(); }

int main() {
  int *out, wrong = -1;
  cudaMalloc(&out, sizeof wrong);
  kernel<<<1, 1>>>(out);
  cudaMemcpy(&wrong, out, sizeof wrong, cudaMemcpyDeviceToHost);
  CHECK(wrong, 0);
  return verdict();
}
