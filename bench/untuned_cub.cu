// The workloads of untuned_omp.cpp with CUB, timed the same way.

#include "untuned.h"
#include <cub/cub.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

struct Plus {
  BOTH double operator()(double A, double B) const { return A + B; }
  BOTH double2 operator()(double2 A, double2 B) const { return {A.x + B.x, A.y + B.y}; }
};
struct Larger {
  BOTH double operator()(double A, double B) const { return fmax(A, B); }
};
struct InGrid {
  const double *X;
  int Columns;
  BOTH double operator()(int I) const { return X[I / Columns * Pitch + I % Columns]; }
};
struct Strided {
  const double *X;
  BOTH double operator()(int I) const { return X[long(I) * Stride]; }
};
struct Relax {
  const double *X;
  double *Y;
  int Inner;
  BOTH double operator()(int Point) const {
    const int I = (Point / Inner + 1) * Pitch + Point % Inner + 1;
    Y[I] = relaxed(X, I);
    return fabs(Y[I] - X[I]);
  }
};
struct Entry {
  const int *Columns;
  const double *Values, *X;
  BOTH double operator()(int I) const { return Values[I] * X[Columns[I]]; }
};
struct InRow {
  int Column;
  BOTH int operator()(int Row) const { return Row * Pitch + Column; }
};
struct Heavy {
  const double *X;
  BOTH double operator()(int I) const { return heavy(X[I]); }
};

__global__ void fill(double *X, float *F, double2 *Z, int *Columns, int *Starts) {
  const long I = blockIdx.x * 256L + threadIdx.x;
  X[I] = sample(I), F[I] = sparseOne(I), Z[I] = {double(sample(I)), 1}, Columns[I] = column(I);
  if (I <= Most / MeanRow)
    Starts[I] = rowStart(I);
}

template <class T> T *allocate(long Count) {
  void *Memory = nullptr;
  cudaMalloc(&Memory, Count * sizeof(T));
  return static_cast<T *>(Memory);
}

template <class F> auto each(F Function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Function);
}

struct Reducer {
  size_t Room = 64 << 20;
  void *Scratch = allocate<char>(Room), *Out = allocate<char>(64);

  template <class T> T fetch() {
    T Value{};
    cudaMemcpy(&Value, Out, sizeof Value, cudaMemcpyDeviceToHost);
    return Value;
  }
  template <class T, class In, class Count> T sum(In Input, Count N) {
    cub::DeviceReduce::Sum(Scratch, Room, Input, static_cast<T *>(Out), N);
    return fetch<T>();
  }
  template <class T, class In, class Op> T reduce(In Input, int N, Op Combine) {
    cub::DeviceReduce::Reduce(Scratch, Room, Input, static_cast<T *>(Out), N, Combine, T{});
    return fetch<T>();
  }
};

int main() {
  auto *X = allocate<double>(Most), *Y = allocate<double>(Most);
  auto *F = allocate<float>(Most);
  auto *Z = allocate<double2>(Most);
  auto *Columns = allocate<int>(Most), *Starts = allocate<int>(Most / MeanRow + 1);
  fill<<<Most / 256, 256>>>(X, F, Z, Columns, Starts);
  Reducer R;

  for (const int N : Sizes) {
    const Answers Expected(N);
    const int Rows = N / Pitch;
    report("sum_f32", N, [&] { return R.sum<float>(F, N) == Expected.Ones; });
    report("complex", N, [&] {
      const double2 S = R.reduce<double2>(Z, N, Plus{});
      return S.x == Expected.Total && S.y == N;
    });
    report("index_i32", N, [&] { return R.sum<double>(X, N) == Expected.Total; });
    report("index_u32", N, [&] { return R.sum<double>(X, unsigned(N)) == Expected.Total; });
    report("index_u64", N, [&] { return R.sum<double>(X, size_t(N)) == Expected.Total; });
    report("scheduled", N, [&] { return R.sum<double>(X, N) == Expected.Total; });
    report("collapse2", N, [&] { return R.sum<double>(each(InGrid{X, Width}), Rows * Width) == Expected.Grid; });
    report("strided", N, [&] { return R.sum<double>(each(Strided{X}), (N - 1) / Stride + 1) == Expected.Strided; });
    report("stencil_max", N, [&] {
      return R.reduce<double>(each(Relax{X, Y, Width - 2}), (Rows - 2) * (Width - 2), Larger{}) == Expected.Change;
    });
    report("sparse_rows", N, [&] {
      cub::DeviceSegmentedReduce::Sum(R.Scratch, R.Room, each(Entry{Columns, X, X}), Y, N / MeanRow, Starts,
                                      Starts + 1);
      return cudaDeviceSynchronize() == cudaSuccess;
    });
    if (R.sum<double>(Y, N / MeanRow) != Expected.Product)
      std::puts("sparse_rows WRONG");
    report("called_rows", N, [&] {
      cub::DeviceSegmentedReduce::Sum(R.Scratch, R.Room, X, Y, Rows, each(InRow{0}), each(InRow{Width}));
      return cudaDeviceSynchronize() == cudaSuccess;
    });
    if (R.sum<double>(Y, Rows) != Expected.Grid)
      std::puts("called_rows WRONG");
    report("heavy", N, [&] { return Expected.isHeavy(R.sum<double>(each(Heavy{X}), N)); });
  }
}
