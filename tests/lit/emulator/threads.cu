// Shuffles, votes, barriers, shared memory, private stacks and blocks that wait for each other.
// RUN: %emu_cuda -O2 %s -o %t
// RUN: %emu_run %t
// RUN: %emu_run WARPFOLD_EMULATOR_OPTIMIZE=always %t
// RUN: for seed in 1 2 3; do %emu_run WARPFOLD_EMULATOR_SEED=$seed %t; done
#include "Inputs/expect.h"

constexpr unsigned full = ~0u;

__global__ void shuffles() {
  const int lane = threadIdx.x % 32, value = 100 + lane;
  EXPECT(__shfl_sync(full, value, 37) == 105);
  EXPECT(__shfl_sync(full, value, 2, 8) == 100 + lane / 8 * 8 + 2);
  EXPECT(__shfl_down_sync(full, value, 3) == (lane < 29 ? value + 3 : value));
  EXPECT(__shfl_down_sync(full, value, 3, 16) == (lane % 16 < 13 ? value + 3 : value));
  EXPECT(__shfl_up_sync(full, value, 5) == (lane >= 5 ? value - 5 : value));
  EXPECT(__shfl_up_sync(full, value, 1, 4) == (lane % 4 ? value - 1 : value));
  EXPECT(__shfl_xor_sync(full, value * 0.5, 9) == (100 + (lane ^ 9)) * 0.5);
  EXPECT(__shfl_xor_sync(full, value * 0.5f, 16, 16) == (lane < 16 ? value : value - 16) * 0.5f);
  // Two halves of a warp shuffle apart.
  if (lane % 2)
    EXPECT(__shfl_sync(0xaaaaaaaa, value, 1) == 101);
  else
    EXPECT(__shfl_sync(0x55555555, value, 4) == 104);
}

__global__ void votes() {
  const int lane = threadIdx.x % 32;
  // The last warp has 8 lanes, and a full mask does not wait for the others.
  const unsigned live = threadIdx.x < 32 ? full : 0xff;
  EXPECT(__activemask() == live);
  EXPECT(__ballot_sync(full, lane % 3 == 0) == (0x49249249 & live));
  EXPECT(__any_sync(full, lane == 20) == (live == full));
  EXPECT(__all_sync(full, lane < 8) == (live != full));
  EXPECT(__uni_sync(full, lane > 40) && !__uni_sync(full, lane > 3));
  EXPECT(__match_any_sync(live, lane / 4) == 0xfu << lane / 4 * 4);
  int same;
  EXPECT(__match_all_sync(live, 7, &same) == live && same);
  EXPECT(__match_all_sync(live, lane, &same) == 0 && !same);
  EXPECT(__nvvm_redux_sync_add(lane, live) == (live == full ? 496 : 28));
  EXPECT(__nvvm_redux_sync_min(lane - 3, live) == -3 && __nvvm_redux_sync_umax(lane - 3u, live) == full);
  EXPECT(__syncthreads_count(threadIdx.x % 5 == 0) == 8);
  EXPECT(__syncthreads_and(threadIdx.x < 40) && !__syncthreads_and(threadIdx.x));
  EXPECT(__syncthreads_or(threadIdx.x == 39) && !__syncthreads_or(0));
}

// One warp feeds another through named barriers, while a third has left.
__global__ void pipeline() {
  __shared__ int slots[32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int step = 0; step < 5 && warp < 2; step++) {
    if (warp == 1) {
      slots[lane] = step * lane + blockIdx.x;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      EXPECT(slots[31 - lane] == step * (31 - lane) + blockIdx.x);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

__global__ void reverse() {
  extern __shared__ int dynamic[];
  __shared__ int block;
  const int size = blockDim.x * blockDim.y * blockDim.z;
  const int flat = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const int number = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  EXPECT(lane == flat % 32 && size == 105 && number < 24);
  dynamic[flat] = flat + 1000 * number;
  if (flat == size - 1)
    block = number;
  __syncthreads();
  EXPECT(block == number && dynamic[size - 1 - flat] == size - 1 - flat + 1000 * number);
  EXPECT(__isShared(dynamic) && __isGlobal(&failures) && !__isShared(&failures));
}

// Through another thread's stack pointer, a thread sees its own stack.
__global__ void stacks() {
  __shared__ volatile int *volatile published;
  volatile int mine[2] = {int(threadIdx.x), 0};
  if (threadIdx.x == 5)
    published = mine;
  __syncthreads();
  EXPECT(*published == threadIdx.x);
  __syncthreads();
}

__device__ unsigned finished;
__global__ void in_turn() {
  if (threadIdx.x == 0)
    while (*(volatile unsigned *)&finished != blockIdx.x)
      __nanosleep(20);
  __syncthreads();
  if (threadIdx.x == 33)
    EXPECT(atomicInc(&finished, gridDim.x - 1) == blockIdx.x);
}

__device__ int lock, guarded;
__global__ void mutex() {
  while (atomicCAS(&lock, 0, 1))
    ;
  __threadfence();
  *(volatile int *)&guarded += 1;
  __threadfence();
  atomicExch(&lock, 0);
}

// The first block waits for the last.
__device__ int arrived;
__global__ void grid_barrier() {
  atomicAdd(&arrived, 1);
  while (atomicAdd(&arrived, 0) < gridDim.x * blockDim.x)
    ;
  EXPECT(finished == 0 && guarded == 3 * 70);
}

int main() {
  shuffles<<<2, 64>>>();
  votes<<<2, 40>>>();
  pipeline<<<5, 96>>>();
  reverse<<<dim3(2, 3, 4), dim3(7, 5, 3), 105 * sizeof(int)>>>();
  stacks<<<2, 64>>>();
  in_turn<<<300, 64>>>();
  mutex<<<3, 70>>>();
  grid_barrier<<<8, 33>>>();
  return verdict();
}
