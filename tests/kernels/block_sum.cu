// Sums in shared memory, for any block size. faults/ plants mistakes through the macros.
#ifndef BARRIER
#define BARRIER __syncthreads()
#endif

__global__ void block_sum(int n, const float *x, float *total) {
  __shared__ float parts[1024];
  float part = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    part += x[i];
  parts[threadIdx.x] = part;
  BARRIER;
  if (threadIdx.x == 0) {
    for (unsigned thread = 1; thread < blockDim.x; thread++)
      part += parts[thread];
    atomicAdd(total, part);
  }
}
