// Checks for CUDA programs that test themselves on the device.
#include <cstdio>

__device__ int failures;

#define EXPECT(condition)                                                    \
  do {                                                                       \
    if (!(condition) && atomicAdd(&failures, 1) < 20)                        \
      printf("line %d, thread %d: %s\n", __LINE__, threadIdx.x, #condition); \
  } while (0)

inline int verdict() {
  int count = -1;
  cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess)
    status = cudaMemcpyFromSymbol(&count, failures, sizeof count);
  std::printf("%s %d failures (%s)\n", count ? "FAIL" : "PASS", count, cudaGetErrorName(status));
  return count != 0;
}
