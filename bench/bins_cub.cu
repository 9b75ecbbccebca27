// The workloads of bins_omp.cpp: bins with atomics in shared memory, whose order varies, and the rest with CUB.

#include "bins.h"
#include <cub/cub.cuh>

constexpr int Threads = 256, Blocks = 132 * 8;

__global__ void fill(int *Keys, int *Levels, double *W, float *F, char *Text) {
  const long I = blockIdx.x * long(Threads) + threadIdx.x;
  Keys[I] = key(I), Levels[I] = level(I), F[I] = W[I] = weight(I), Text[I] = Text[Longest + I] = letter(I);
}

enum Kind { Sum, Cut, Moments, Peak };

template <Kind What, int Count, class T>
__global__ void gather(const int *__restrict__ Keys, const T *__restrict__ W, long N, T *Out) {
  constexpr int Total = What == Moments ? 2 * Count : Count;
  const auto update = [](T *At, T Value) {
    if constexpr (What == Peak)
      atomicMax(At, Value);
    else
      atomicAdd(At, Value);
  };
  __shared__ T Own[Total];
  for (int Bin = threadIdx.x; Bin < Total; Bin += Threads)
    Own[Bin] = 0;
  __syncthreads();
#pragma unroll 8
  for (long I = blockIdx.x * Threads + threadIdx.x; I < N; I += Blocks * Threads) {
    const int Bin = Keys[I] & (Count - 1);
    if (What != Cut || Bin >= Threshold)
      update(&Own[Bin], W[I]);
    if constexpr (What == Moments)
      update(&Own[Count + Bin], W[I] * W[I]);
  }
  __syncthreads();
  for (int Bin = threadIdx.x; Bin < Total; Bin += Threads)
    update(&Out[Bin], Own[Bin]);
}

struct IsSmall {
  BOTH int operator()(double X) const { return fabs(X) < 2; }
};
struct IsNegative {
  BOTH int operator()(int X) const { return X < 0; }
};
struct IsSpace {
  BOTH long operator()(char Letter) const { return Letter == ' '; }
};
struct Both {
  BOTH int operator()(int A, int B) const { return A & B; }
};
struct Either {
  BOTH int operator()(int A, int B) const { return A | B; }
};
struct Plus {
  BOTH long operator()(long A, long B) const { return A + B; }
};

template <class T> T *allocate(long Count) {
  void *Memory = nullptr;
  cudaMalloc(&Memory, Count * sizeof(T));
  return static_cast<T *>(Memory);
}

struct Device {
  size_t Room = 1 << 20;
  void *Scratch = allocate<char>(Room), *Out = allocate<double>(ManyBins);
  int *Keys = allocate<int>(Longest);

  template <Kind What, int Count, class T>
  void bins(const char *Name, long N, const std::vector<T> &Wanted, const T *W) {
    reportBins(Name, N, Wanted, [&](T *Got) {
      cudaMemsetAsync(Out, 0, Wanted.size() * sizeof(T));
      gather<What, Count><<<Blocks, Threads>>>(Keys, W, N, static_cast<T *>(Out));
      cudaMemcpy(Got, Out, Wanted.size() * sizeof(T), cudaMemcpyDeviceToHost);
    });
  }
  template <class T, class In, class Op, class Test> T reduce(const In *X, int N, Op Combine, Test Each, T Value) {
    cub::DeviceReduce::TransformReduce(Scratch, Room, X, static_cast<T *>(Out), N, Combine, Each, Value);
    cudaMemcpy(&Value, Out, sizeof Value, cudaMemcpyDeviceToHost);
    return Value;
  }
};

int main() {
  Device D;
  auto *Levels = allocate<int>(Longest);
  auto *W = allocate<double>(Longest);
  auto *F = allocate<float>(Longest);
  auto *Text = allocate<char>(2 * Longest);
  fill<<<Longest / Threads, Threads>>>(D.Keys, Levels, W, F, Text);

  for (const long N : Lengths) {
    const Expected Wanted(N);
    D.bins<Sum, Bins>("weights_f64", N, Wanted.Weights, W);
    D.bins<Sum, Bins>("weights_f32", N, Wanted.Singles, F);
    D.bins<Sum, FewBins>("weights_16", N, Wanted.Few, W);
    D.bins<Sum, ManyBins>("weights_1k", N, Wanted.Many, W);
    D.bins<Sum, Bins>("weights_any", N, Wanted.Weights, W);
    D.bins<Cut, Bins>("weights_cut", N, Wanted.Cut, W);
    D.bins<Moments, Bins>("moments", N, Wanted.Moments, W);
    D.bins<Peak, FewBins>("max_bins", N, Wanted.Peaks, Levels);
    D.bins<Peak, FewBins>("max_bins_if", N, Wanted.Peaks, Levels);
    report("all_of", N, [&] { return D.reduce(W, N, Both{}, IsSmall{}, 1) == 1; });
    report("any_of", N, [&] { return D.reduce(Levels, N, Either{}, IsNegative{}, 0) == 0; });
    report("count_bytes", 2 * N, [&] { return D.reduce(Text, 2 * N, Plus{}, IsSpace{}, 0L) == 2 * Wanted.Spaces; });
  }
}
