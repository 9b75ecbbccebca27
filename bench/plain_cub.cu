// The loops of plain_omp.cpp as hand-written CUDA, with a thread for each element.

#include "plain.h"

constexpr int Threads = 256;

template <class F> __global__ void eachElement(int N, F Body) {
  if (const int I = blockIdx.x * Threads + threadIdx.x; I < N)
    Body(I);
}

template <class F> void forEach(int N, F Body) {
  eachElement<<<(N + Threads - 1) / Threads, Threads>>>(N, Body);
  cudaDeviceSynchronize();
}

template <class T> struct Fill {
  T *X, *Y;
  __device__ void operator()(int I) const { X[I] = sample(I), Y[I] = sample(I + 1); }
};

template <class T> struct Triad {
  T *X, *Y, *Out;
  __device__ void operator()(int I) const { Out[I] = triad(X, Y, I); }
};

template <bool IsHeavy> struct Compute {
  double *X, *Out;
  __device__ void operator()(int I) const { Out[I] = IsHeavy ? heavy(X[I]) : mixed(X[I]); }
};

__global__ void storeTwice(const double *X, const double *Y, double *Out, double *Other, int Length) {
  const int I = blockIdx.y * Length + blockIdx.x * Threads + threadIdx.x;
  Out[I] = triad(X, Y, I);
  Other[I] = X[I] - blockIdx.y;
}

__global__ void applyStencil(const double *X, double *Out, int Nx, int Ny) {
  const int I = blockIdx.x * Threads + threadIdx.x, At = ((blockIdx.z + 1) * Ny + blockIdx.y + 1) * Nx + I;
  if (I > 0 && I < Nx - 1)
    Out[At] = stencil(X, At, Nx, Ny);
}

__global__ void multiply(const double *X, const double *Y, double *Out, int N) {
  __shared__ double A[Tile][Tile], B[Tile][Tile];
  const int Column = threadIdx.x, Row = threadIdx.y, J = blockIdx.x * Tile + Column, I = blockIdx.y * Tile + Row;
  double Sum = 0;
  for (int First = 0; First < N; First += Tile) {
    A[Row][Column] = X[I * N + First + Column], B[Row][Column] = Y[(First + Row) * N + J];
    __syncthreads();
    for (int K = 0; K < Tile; K++)
      Sum += A[Row][K] * B[K][Column];
    __syncthreads();
  }
  Out[I * N + J] = Sum;
}

__global__ void evaluate(const double *X, double *Out, int N, const double *Coefficients, int *HasZero) {
  if (const int I = blockIdx.x * Threads + threadIdx.x; I < N) {
    Out[I] = polynomial(Coefficients, X[I]);
    if (X[I] == 0)
      *HasZero = 1;
  }
}

template <class T> T *onDevice(long Count = Long) {
  T *Array;
  cudaMalloc(&Array, Count * sizeof(T));
  return Array;
}

template <class T> T fetch(const T *At) {
  T Value;
  cudaMemcpy(&Value, At, sizeof Value, cudaMemcpyDeviceToHost);
  return Value;
}

struct Loops {
  double *X = onDevice<double>(), *Y = onDevice<double>(), *Out = onDevice<double>(), *Other = onDevice<double>();
  float *SingleX = onDevice<float>(), *SingleY = onDevice<float>(), *SingleOut = onDevice<float>();
  double *Table = onDevice<double>(Terms);
  int *Flag = onDevice<int>(1);

  Loops() { forEach(Long, Fill<double>{X, Y}), forEach(Long, Fill<float>{SingleX, SingleY}); }

  void clear() { cudaMemset(Out, -1, Long * sizeof(double)), cudaMemset(SingleOut, -1, Long * sizeof(float)); }
  double result(long I) { return fetch(Out + I); }
  double singleResult(long I) { return fetch(SingleOut + I); }

  void direct(int N) { forEach(N, Triad<double>{X, Y, Out}); }
  void single(int N) { forEach(N, Triad<float>{SingleX, SingleY, SingleOut}); }
  void throughLambda(int N) { direct(N); }
  void byRows(int Rows, int Length) { direct(Rows * Length); }
  void computes(int N) { forEach(N, Compute<true>{X, Out}); }
  void registers(int N) { forEach(N, Compute<false>{X, Out}); }

  void twoStores(int Rows, int Length) {
    storeTwice<<<dim3(Length / Threads, Rows), Threads>>>(X, Y, Out, Other, Length);
    cudaDeviceSynchronize();
  }

  void sevenPoints(int Nx, int Ny, int Nz) {
    applyStencil<<<dim3(Nx / Threads, Ny - 2, Nz - 2), Threads>>>(X, Out, Nx, Ny);
    cudaDeviceSynchronize();
  }

  void tiledProduct(int N) {
    multiply<<<dim3(N / Tile, N / Tile), dim3(Tile, Tile)>>>(X, Y, Out, N);
    cudaDeviceSynchronize();
  }

  int withSmallMaps(int N, const double *Coefficients) {
    cudaMemcpyAsync(Table, Coefficients, Terms * sizeof(double), cudaMemcpyHostToDevice);
    cudaMemsetAsync(Flag, 0, sizeof(int));
    evaluate<<<(N + Threads - 1) / Threads, Threads>>>(X, Out, N, Table, Flag);
    return fetch(Flag);
  }
};

int main() {
  Loops All;
  runAll(All);
}
