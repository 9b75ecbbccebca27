// The reductions of objects_omp.cpp by hand. Each thread has an object, and objects are merged where they were built.

#include "objects.h"
#include <new>

__global__ void fill(double *X) {
  const long I = blockIdx.x * long(TeamThreads) + threadIdx.x;
  X[I] = sample(I);
}

template <class T> __global__ void construct(T *Total) { new (Total) T; }

template <class T> __global__ void finish(T *Total, Sums *Got) { *Got = *Total->At, Total->~T(); }

// Merges the objects that the block's threads fill into `Into`.
template <class T, class F> __device__ void mergeBlock(T &Into, F Fill) {
  alignas(T) __shared__ char Room[TeamThreads * sizeof(T)];
  T *All = reinterpret_cast<T *>(Room), &Own = *new (All + threadIdx.x) T;
  Fill(Own);
  for (int Half = TeamThreads / 2; Half; Half /= 2) {
    __syncthreads();
    if (threadIdx.x < Half)
      Own.merge(All[threadIdx.x + Half]);
  }
  __syncthreads();
  if (threadIdx.x == 0)
    Into.merge(Own);
  Own.~T();
}

template <class T> __global__ void reduceBlocks(const double *__restrict__ X, long N, T *Parts) {
  if (threadIdx.x == 0)
    new (Parts + blockIdx.x) T;
  mergeBlock(Parts[blockIdx.x], [=](T &Own) {
#pragma unroll 8
    for (long I = blockIdx.x * TeamThreads + threadIdx.x; I < N; I += gridDim.x * TeamThreads)
      Own.take(X[I]);
  });
}

template <class T> __global__ void reduceParts(T *Parts, int Count, T *Total) {
  mergeBlock(*Total, [=](T &Own) {
    for (int I = threadIdx.x; I < Count; I += TeamThreads)
      Own.merge(Parts[I]), Parts[I].~T();
  });
}

// It waits where the OpenMP program does.
template <class T> void reportOnDevice(const char *Name, const double *X, int Blocks) {
  T *Total;
  Sums *Result;
  cudaMalloc(&Total, (1 + Blocks) * sizeof(T));
  cudaMalloc(&Result, sizeof(Sums));
  reportMoments(Name, [&](long N) {
    Sums Got;
    construct<<<1, 1>>>(Total);
    cudaDeviceSynchronize();
    reduceBlocks<<<Blocks, TeamThreads>>>(X, N, Total + 1);
    reduceParts<<<1, TeamThreads>>>(Total + 1, Blocks, Total);
    cudaDeviceSynchronize();
    finish<<<1, 1>>>(Total, Result);
    cudaMemcpy(&Got, Result, sizeof Got, cudaMemcpyDeviceToHost);
    return Got;
  });
}

int main() {
  double *X;
  cudaMalloc(&X, Most * sizeof(double));
  fill<<<Most / TeamThreads, TeamThreads>>>(X);
  reportOnDevice<SelfPointing>("self_pointer", X, 132 * 16);
  reportOnDevice<HeapOwning>("heap_owner", X, OwnerTeams);
}
