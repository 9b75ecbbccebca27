// The loops of whole_omp.cpp with CUB's device-wide algorithms. A total comes back to the host where it does there.

#include "whole.h"
#include <cub/cub.cuh>
#include <thrust/iterator/transform_iterator.h>

constexpr int Threads = 256;

struct Then {
  BOTH Affine operator()(Affine First, Affine Second) const { return then(First, Second); }
};
struct StepOf {
  BOTH Affine operator()(unsigned Key) const { return stepOf(Key); }
};

__global__ void fill(unsigned *K, double *X) {
  const long I = blockIdx.x * long(Threads) + threadIdx.x;
  X[I] = K[I] = sample(I);
}

__global__ void twice(const double2 *X, double2 *Y) {
  const long I = blockIdx.x * long(Threads) + threadIdx.x;
  Y[I] = {2 * X[I].x, 2 * X[I].y};
}

template <class T> T fetch(const T *From) {
  T Value;
  cudaMemcpy(&Value, From, sizeof Value, cudaMemcpyDeviceToHost);
  return Value;
}

bool finish() { return cudaDeviceSynchronize() == cudaSuccess; }

int main() {
  unsigned *K;
  double *X, *Y;
  void *Scratch;
  size_t Room = 64 << 20;
  cudaMalloc(&K, Longest * sizeof *K);
  cudaMalloc(&X, Longest * sizeof *X);
  cudaMalloc(&Y, Longest * sizeof *Y);
  cudaMalloc(&Scratch, Room);
  auto *P = reinterpret_cast<unsigned *>(Y);
  auto *M = reinterpret_cast<Affine *>(Y);
  auto *Count = reinterpret_cast<long *>(Y);
  fill<<<Longest / Threads, Threads>>>(K, X);

  for (const int N : Lengths) {
    const long Total = expectedSum(N);
    report("long_scan", N, [&] {
      cub::DeviceScan::InclusiveSum(Scratch, Room, K, P, N);
      return fetch(P + N - 1) == unsigned(Total);
    });
    report("scan_f64", N, [&] {
      cub::DeviceScan::InclusiveSum(Scratch, Room, X, Y, N);
      return fetch(Y + N - 1) == Total;
    });
    report("offsets", N, [&] { return cub::DeviceScan::ExclusiveSum(Scratch, Room, K, P, N), finish(); });
    if (fetch(P + N - 1) + sample(N - 1) != unsigned(Total))
      std::puts("offsets WRONG");
    report("recurrence", N, [&] {
      cub::DeviceScan::InclusiveScan(Scratch, Room, thrust::make_transform_iterator(K, StepOf()), M, Then(), N);
      return finish();
    });
    if (fetch(M + N - 1).Offset != then(fetch(M + N - 2), stepOf(sample(N - 1))).Offset)
      std::puts("recurrence WRONG");
    report("lone_sum", N, [&] { return cub::DeviceReduce::Sum(Scratch, Room, X, Y, N), fetch(Y) == Total; });
    report("lone_count", N, [&] { return cub::DeviceReduce::Sum(Scratch, Room, K, Count, N), fetch(Count) == Total; });
    report("lone_scale", N, [&] {
      twice<<<N / 2 / Threads, Threads>>>(reinterpret_cast<double2 *>(X), reinterpret_cast<double2 *>(Y));
      return finish();
    });
    if (fetch(Y + N - 1) != 2 * sample(N - 1))
      std::puts("lone_scale WRONG");
  }
}
