// dynamic_cast and typeid give what the language demands, on the host and in a kernel.
// warpfold-check: flags -Wno-potentially-evaluated-expression -Wno-unevaluated-expression
#include "parts/casts.h"
#include "parts/check.h"
#include "parts/typeids.h"

__global__ void kernel(unsigned long *out) { out[0] = casts(), out[1] = typeids(), out[2] = hash_codes(); }

int main() {
  unsigned long *out, got[3] = {1, 1, 1};
  cudaMalloc(&out, sizeof got);
  kernel<<<1, 1>>>(out);
  cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
  CHECK(casts(), 0);
  CHECK(typeids(), 0);
  CHECK(got[0], 0);
  CHECK(got[1], 0);
  CHECK(got[2] == hash_codes(), true);
  return verdict();
}
