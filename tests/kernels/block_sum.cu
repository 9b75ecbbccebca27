// Sums in shared memory, for any block size. faults/ plants mistakes through the macros.
#ifndef BARRIER
#define BARRIER __syncthreads()
#endif

__global__ void block_sum(int n, const float *x, float *total) {
  __shared__ float parts[1024];
  float part = 0;
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x, share = n / threads;
  // The last thread also takes the remainder, so it reaches the barrier late.
  for (int i = thread * share; i < (thread == threads - 1 ? n : (thread + 1) * share); i++)
    part += x[i];
  parts[threadIdx.x] = part;
  BARRIER;
  if (threadIdx.x == 0) {
    for (unsigned other = blockDim.x - 1; other > 0; other--)
      part += parts[other];
    atomicAdd(total, part);
  }
}
