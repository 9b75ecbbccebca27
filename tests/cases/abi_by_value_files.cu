// A device full of threads passes non-trivial objects by value between files, one of them built without the plugin.
// warpfold-check: flags -fgpu-rdc --offload-new-driver
// warpfold-check: source parts/by_value_callees.cu
// warpfold-check: stock-source parts/by_value_stock.cu
#include "parts/by_value_callers.h"
#include "parts/check.h"

__global__ void kernel(int *out) { atomicOr(out, failed_calls(blockIdx.x + threadIdx.x + threadIdx.y)); }

int main() {
  int *out, failures = -1;
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  cudaMalloc(&out, sizeof failures);
  cudaMemset(out, 0, sizeof failures);
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  kernel<<<dim3(device.multiProcessorCount, 16), dim3(40, 3)>>>(out);
  cudaMemcpy(&failures, out, sizeof failures, cudaMemcpyDeviceToHost);
  CHECK(failures, 0);
  return verdict();
}
