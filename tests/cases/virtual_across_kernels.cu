// Objects are constructed in place by one kernel and called by another, also in a loop with a barrier.
#include "parts/steps.h"
#include <cstdio>

__global__ void make(Storage *all) { make_known(all + threadIdx.x, threadIdx.x); }

__global__ void use(const Storage *all, int rounds, unsigned *out) {
  __shared__ unsigned ring[count];
  const int i = threadIdx.x;
  unsigned x = walk(all, i, rounds);
  for (int round = 0; round < rounds; ++round) {
    ring[i] = all[i].step()->apply(x);
    __syncthreads();
    x = ring[(i + 1) % count];
    __syncthreads();
  }
  out[i] = x;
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
    make_known(host + i, i);
  for (int i = 0; i < count; ++i) {
    unsigned want = walk(host, (i + rounds) % count, rounds);
    for (int from = rounds; from > 0; --from)
      want = host[(i + from) % count].step()->apply(want);
    wrong += got[i] != want;
  }
  std::printf("%s %d of %d wrong\n", wrong ? "FAIL" : "PASS", wrong, count);
  return wrong != 0;
}
