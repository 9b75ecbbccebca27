// Many threads race to a function-local static. It is constructed once, and none of them sees it half built.
#include "parts/local_static.h"
#include <cstdio>

__global__ void kernel(int *out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = look_up(i, out + threads);
}

int main() {
  int *out, got[threads + 1] = {}, wrong = 0;
  cudaMalloc(&out, sizeof got);
  cudaMemcpy(out, got, sizeof got, cudaMemcpyHostToDevice);
  for (int launch = 0; launch < 2; ++launch) {
    kernel<<<threads / 128, 128>>>(out);
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    for (int i = 0; i < threads; ++i)
      wrong += got[i] != expected(i);
  }
  const bool ok = wrong == 0 && got[threads] == 2;
  std::printf("%s %d wrong, %d constructed, want 2\n", ok ? "PASS" : "FAIL", wrong, got[threads]);
  return !ok;
}
