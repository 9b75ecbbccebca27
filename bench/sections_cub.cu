// The histograms of sections_omp.cpp with atomics: in shared memory for few bins, and in global memory for many.

#include "sections.h"

constexpr int Threads = 256, Blocks = 132 * 8;

__global__ void fill(int *Keys) {
  Keys[blockIdx.x * long(Threads) + threadIdx.x] = key(blockIdx.x * long(Threads) + threadIdx.x);
}

template <class T> __global__ void countFew(const int *__restrict__ Keys, long N, T *Counts) {
  __shared__ T Own[FewBins];
  static_assert(FewBins == Threads);
  Own[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 8
  for (long I = blockIdx.x * Threads + threadIdx.x; I < N; I += Blocks * Threads)
    atomicAdd(&Own[Keys[I] & (FewBins - 1)], T(1));
  __syncthreads();
  atomicAdd(&Counts[threadIdx.x], Own[threadIdx.x]);
}

__global__ void countMany(const int *__restrict__ Keys, long N, int *Counts) {
#pragma unroll 8
  for (long I = blockIdx.x * Threads + threadIdx.x; I < N; I += Blocks * Threads)
    atomicAdd(&Counts[Keys[I]], 1);
}

template <class T> void reportFew(const char *Name, const int *Keys, long N, void *Bins) {
  const std::vector<T> Wanted = expectedCounts<T>(N, FewBins);
  report(Name, N, [&] {
    std::vector<T> Counts(FewBins);
    cudaMemsetAsync(Bins, 0, FewBins * sizeof(T));
    countFew<<<Blocks, Threads>>>(Keys, N, static_cast<T *>(Bins));
    cudaMemcpy(Counts.data(), Bins, FewBins * sizeof(T), cudaMemcpyDeviceToHost);
    return Counts == Wanted;
  });
}

int main() {
  int *Keys, *Bins;
  cudaMalloc(&Keys, Longest * sizeof(int));
  cudaMalloc(&Bins, ManyBins * sizeof(int));
  fill<<<Longest / Threads, Threads>>>(Keys);

  for (const long N : Lengths) {
    reportFew<int>("fixed_256", Keys, N, Bins);
    reportFew<int>("section_256", Keys, N, Bins);
    reportFew<double>("section_f64", Keys, N, Bins);

    int Rounds = 0;
    cudaMemset(Bins, 0, ManyBins * sizeof(int));
    report("section_1m", N, [&] {
      countMany<<<Blocks, Threads>>>(Keys, N, Bins);
      return ++Rounds, cudaDeviceSynchronize() == cudaSuccess;
    });
    std::vector<int> Many(ManyBins);
    cudaMemcpy(Many.data(), Bins, ManyBins * sizeof(int), cudaMemcpyDeviceToHost);
    checkRounds(Many, N, Rounds);
  }
}
