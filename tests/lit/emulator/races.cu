// Each kernel runs in a form that races and in one that does not. Only the first is reported, under any order.
// RUN: for level in -O0 -O2; do %emu_cuda $level -gline-tables-only %s -o %t || exit; \
// RUN:   for settings in WARPFOLD_EMULATOR_SEED=0 "WARPFOLD_EMULATOR_SEED=3 WARPFOLD_EMULATOR_OPTIMIZE=always"; do \
// RUN:     %emu_run $settings %t 2>&1 | count 0 || exit; \
// RUN:     %emu_run $settings %t racy 2>&1 | FileCheck %s || exit; \
// RUN: done; done
//
// RUN: %emu_run WARPFOLD_EMULATOR_RACES=0 %t racy 2>&1 | count 0
#include <cstring>
#include <initializer_list>

// `data` starts as 1,024 zeros.
#define KERNEL(name) __global__ void name(int *data, bool racy)

// CHECK: race: nothing orders a write by thread {{[0-9]+}} of block {{[0-9]}} in update{{.*}} at {{.*}}races.cu:[[@LINE+4]] and a read by thread
// CHECK-SAME: at offset 0 of a 4096-byte device allocation; this looks like a reduction with `+`
KERNEL(update) {
  if (racy)
    *data += threadIdx.x + 1;
  else
    atomicAdd(data, threadIdx.x + 1);
}

// CHECK: race: {{.*}} of the shared barrier(int*, bool)::tile; kernel barrier
KERNEL(barrier) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  if (!racy)
    __syncthreads();
  data[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}

// CHECK: race: {{.*}} kernel reuse
KERNEL(reuse) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  __syncthreads();
  data[blockIdx.x * 64 + threadIdx.x] = tile[threadIdx.x & ~31];
  if (!racy)
    __syncwarp();
  tile[threadIdx.x] = 2;
}

// A warp operation orders only the lanes that take part.
// CHECK: race: {{.*}} kernel half_warp
KERNEL(half_warp) {
  int *const own = data + blockIdx.x * 64;
  own[threadIdx.x] = 1;
  __syncwarp(threadIdx.x & 16 ? 0xffff0000 : 0xffff);
  own[512 + threadIdx.x] = own[threadIdx.x ^ (racy ? 16 : 8)];
}

// A warp that only arrives at a barrier does not wait for the others.
// CHECK: race: {{.*}} kernel arrival
KERNEL(arrival) {
  int *const own = data + blockIdx.x * 64;
  own[threadIdx.x] = 1;
  if (threadIdx.x < 32)
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  else
    asm volatile("bar.sync 1, 64;" ::: "memory");
  if (racy == (threadIdx.x < 32))
    own[512 + threadIdx.x] = own[threadIdx.x ^ 32];
}

// The last block to finish reads what the others wrote.
__device__ bool gather(int *data, void before(), void after()) {
  __shared__ bool last;
  data[blockIdx.x * 64 + threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    before();
    last = atomicAdd(data + 1000, 1) == gridDim.x - 1;
    after();
  }
  __syncthreads();
  return last;
}
__device__ void none() {}
__device__ void in_block() { __threadfence_block(); }
__device__ void in_device() { __threadfence(); }

#define GATHER(name, before, after)                                                                   \
  KERNEL(name) {                                                                                      \
    if (gather(data, racy ? before : in_device, racy ? after : in_device))                            \
      data[512 + threadIdx.x] = data[threadIdx.x] + data[64 + threadIdx.x] + data[128 + threadIdx.x]; \
  }
// CHECK: race: {{.*}} kernel no_release
GATHER(no_release, none, in_device)
// CHECK: race: {{.*}} kernel no_acquire
GATHER(no_acquire, in_device, none)
// CHECK: race: {{.*}} kernel narrow_release
GATHER(narrow_release, in_block, in_device)
// CHECK: race: {{.*}} kernel narrow_acquire
GATHER(narrow_acquire, in_device, in_block)

// CHECK: race: {{.*}} kernel lock
KERNEL(lock) {
  while (racy ? __atomic_exchange_n(data, 1, __ATOMIC_RELAXED) : __atomic_exchange_n(data, 1, __ATOMIC_ACQUIRE))
    ;
  data[1]++;
  __atomic_exchange_n(data, 0, __ATOMIC_RELEASE);
}

// CHECK: race: nothing orders a write {{.*}} and a write {{.*}} kernel flag
KERNEL(flag) { *data = racy ? threadIdx.x + 1 : 1; }

// CHECK: race: {{.*}} kernel bytes
KERNEL(bytes) { reinterpret_cast<char *>(data)[(blockIdx.x * 64 + threadIdx.x) >> racy] = threadIdx.x + 1; }

// CHECK: race: {{.*}} kernel fill
KERNEL(fill) { memset(data + (blockIdx.x * 64 + threadIdx.x) * 5, threadIdx.x + 1, 20 + racy); }

// A plain read may guess for a compare-and-swap, but does not mix with other atomics.
// CHECK: race: {{.*}}an atomic update{{.*}} kernel guess
KERNEL(guess) {
  int old = *data;
  if (racy)
    atomicAdd(data, old + 1);
  else
    for (int seen; (seen = atomicCAS(data, old, old + 1)) != old;)
      old = seen;
}

// Each holder of the lock is ordered after the first through all the others.
// CHECK: race: {{.*}} kernel chain
KERNEL(chain) {
  while (atomicCAS(data, 0, 1))
    ;
  __threadfence();
  const int turn = data[1]++;
  if (turn == 0)
    data[2] = 7;
  data[3 + turn] = data[2];
  __threadfence();
  atomicExch(data, 0);
  if (racy && turn == 0)
    data[2] = 8;
}

// LLVM keeps `cursor` in a register through both loops, and so loads it also in the threads that run no iteration.
// CHECK: race: {{.*}} kernel promoted
KERNEL(promoted) {
  __shared__ unsigned cursor;
  if (threadIdx.x == 0)
    cursor = 1;
  const int trips = (threadIdx.x == 0 || racy) * (data[0] + 5), more = (threadIdx.x == 0) * (data[1] + 3);
  __syncthreads();
#pragma nounroll
  for (int trip = 0; trip < trips; trip++)
    cursor = cursor * 3 + trip;
#pragma nounroll
  for (int trip = 0; trip < more; trip++)
    cursor = cursor * 5 + trip;
  __syncthreads();
  data[64 + blockIdx.x * 64 + threadIdx.x] = cursor;
}

int main(int argc, char **) {
  int *data;
  cudaMalloc(&data, 4096);
  for (auto kernel : {update, barrier, reuse, half_warp, arrival, no_release, no_acquire, narrow_release,
                      narrow_acquire, lock, flag, bytes, fill, guess, chain, promoted}) {
    cudaMemset(data, 0, 4096);
    kernel<<<3, 64>>>(data, argc > 1);
  }
  return cudaDeviceSynchronize();
}
