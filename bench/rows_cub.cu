// The workloads of rows_omp.cpp, each with the number of threads for a row that a trial finds fastest.

#include "rows.h"

constexpr int Threads = 256;

__global__ void fill(double *X, float *F, int *Columns, int *Starts) {
  const long I = blockIdx.x * long(Threads) + threadIdx.x;
  X[I] = F[I] = sample(I), Columns[I] = raggedColumn(I);
  if (I <= MostElements / RaggedMean)
    Starts[I] = raggedStart(I);
}

struct Dense {
  int Length;
  __device__ int length(long) const { return Length; }
};

struct Adds {
  __device__ static double join(double A, double B) { return A + B; }
};

struct Sum : Dense, Adds {
  const double *X;
  __device__ double term(long Row, int C) const { return X[Row * Length + C]; }
};

struct Max : Dense {
  const float *X;
  __device__ float term(long Row, int C) const { return X[Row * Length + C]; }
  __device__ static float join(float A, float B) { return fmaxf(A, B); }
};

struct Product : Dense, Adds {
  const double *A, *X;
  __device__ double term(long Row, int C) const { return A[Row * Length + C] * X[C]; }
};

struct Sparse : Adds {
  const int *Starts, *Columns;
  const double *Values, *X;
  __device__ int length(long Row) const { return Starts[Row + 1] - Starts[Row]; }
  __device__ double term(long Row, int C) const { return Values[Starts[Row] + C] * X[Columns[Starts[Row] + C]]; }
};

// A row has part of a warp, a warp or the block.
template <int Lanes, class Work, class T> __global__ void reduceRows(Work W, long Rows, T *Y) {
  const long Row = (blockIdx.x * long(Threads) + threadIdx.x) / Lanes;
  const int Lane = threadIdx.x % Lanes, Length = Row < Rows ? W.length(Row) : 0;
  T Own = 0;
#pragma unroll 4
  for (int C = Lane; C < Length; C += Lanes)
    Own = W.join(Own, W.term(Row, C));
  for (int Delta = (Lanes < 32 ? Lanes : 32) / 2; Delta > 0; Delta /= 2)
    Own = W.join(Own, __shfl_down_sync(~0u, Own, Delta));
  if constexpr (Lanes == Threads) {
    __shared__ T Warps[Threads / 32];
    if (Lane % 32 == 0)
      Warps[Lane / 32] = Own;
    __syncthreads();
    for (int Warp = 1; Lane == 0 && Warp < Threads / 32; Warp++)
      Own = W.join(Own, Warps[Warp]);
  }
  if (Lane == 0 && Row < Rows)
    Y[Row] = Own;
}

template <class Work, class T, class G>
void reportRows(const std::string &Name, long N, long Rows, T *Y, Work W, G Wanted) {
  using Kernel = std::pair<int, void (*)(Work, long, T *)>;
  const Kernel Kernels[] = {{1, reduceRows<1>},
                            {2, reduceRows<2>},
                            {4, reduceRows<4>},
                            {8, reduceRows<8>},
                            {16, reduceRows<16>},
                            {32, reduceRows<32>},
                            {Threads, reduceRows<Threads>}};
  const auto run = [&](Kernel K) {
    K.second<<<(Rows * K.first + Threads - 1) / Threads, Threads>>>(W, Rows, Y);
    return cudaDeviceSynchronize() == cudaSuccess;
  };
  Kernel Best = Kernels[0];
  auto Least = std::chrono::steady_clock::duration::max();
  for (const Kernel &K : Kernels)
    for (int Trial = 0; Trial < 3 && K.first <= 2 * N / Rows; Trial++) {
      const auto Start = std::chrono::steady_clock::now();
      run(K);
      if (const auto Time = std::chrono::steady_clock::now() - Start; Time < Least)
        Least = Time, Best = K;
    }
  report(Name.c_str(), N, [&] { return run(Best); });
  const auto Fetch = [&](T *To, long First, long Count) {
    cudaMemcpy(To, Y + First, Count * sizeof(T), cudaMemcpyDeviceToHost);
  };
  checkEnds<T>(Name, Rows, Fetch, Wanted);
}

template <class T> T *allocate(long Count) {
  T *Memory;
  cudaMalloc(&Memory, Count * sizeof(T));
  return Memory;
}

int main() {
  auto *X = allocate<double>(MostElements), *Y = allocate<double>(MostElements);
  auto *F = allocate<float>(MostElements), *G = allocate<float>(MostElements);
  auto *Columns = allocate<int>(MostElements), *Starts = allocate<int>(MostElements / RaggedMean + 1);
  fill<<<MostElements / Threads, Threads>>>(X, F, Columns, Starts);

  for (const long N : Elements) {
    for (const int L : RowLengths)
      reportRows(named("row_sum_", L), N, N / L, Y, Sum{{L}, {}, X}, [&](long R) { return rowSum(R, L); });
    for (const int L : {16, 100, 1000})
      reportRows(named("row_max_", L), N, N / L, G, Max{{L}, F}, [&](long R) { return rowMax(R, L); });
    reportRows("ragged_rows", N, N / RaggedMean, Y, Sparse{{}, Starts, Columns, X, X}, raggedProduct);
    for (const int L : MatrixWidths)
      reportRows(named("matvec_", L), N, N / L, Y, Product{{L}, {}, X, X}, [&](long R) { return rowProduct(R, L); });
  }
}
