// A third of the objects come from another file, some of a class unknown here. Both files need the same ABI functions.
// warpfold-check: flags -fgpu-rdc --offload-new-driver
// warpfold-check: source parts/steps_elsewhere.cu
#include "parts/steps.h"
#include <cstdio>

BOTH void make_elsewhere(Storage *at, int i);
BOTH void make_any(Storage *all, int i) { i % 3 ? make_known(all + i, i) : make_elsewhere(all + i, i); }

__global__ void make(Storage *all) { make_any(all, threadIdx.x); }
__global__ void use(const Storage *all, int rounds, unsigned *out) {
  out[threadIdx.x] = walk(all, threadIdx.x, rounds);
}

int main(int argc, char **) {
  const int rounds = argc + 6;
  Storage *all, host[count];
  unsigned *out, got[count] = {};
  cudaMalloc(&all, sizeof host);
  cudaMalloc(&out, sizeof got);
  make<<<1, count>>>(all);
  use<<<1, count>>>(all, rounds, out);
  cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);

  int wrong = 0;
  for (int i = 0; i < count; ++i)
    make_any(host, i);
  for (int i = 0; i < count; ++i)
    wrong += got[i] != walk(host, i, rounds);
  std::printf("%s %d of %d wrong\n", wrong ? "FAIL" : "PASS", wrong, count);
  return wrong != 0;
}
