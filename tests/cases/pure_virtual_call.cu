// A pure virtual call names the method, and the host sees a failed launch.
// warpfold-check: expect-failure
// warpfold-check: expect-output "the host saw the launch fail"
// warpfold-check: expect-output "pure virtual method called: Shape::area(int) const"
#include "parts/pure_call.h"
#include <cstdio>

__global__ void kernel(double *out) { *out = Square().cached; }

int main() {
  double *out;
  if (cudaMalloc(&out, sizeof *out) != cudaSuccess)
    return std::puts("FAIL no device"), 1;
  kernel<<<1, 1>>>(out);
  const cudaError_t status = cudaDeviceSynchronize();
  if (status == cudaSuccess)
    std::puts("FAIL the call returned");
  else
    std::printf("the host saw the launch fail: %s\n", cudaGetErrorString(status));
  return status != cudaSuccess;
}
