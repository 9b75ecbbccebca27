// Other kinds of reduction than those in workloads_omp.cpp, timed the same way.

#include "sparse.h"
#include "untuned.h"
#include <complex>
#include <omp.h>

using Complex = std::complex<double>;
#pragma omp declare reduction(+ : Complex : omp_out += omp_in) initializer(omp_priv = Complex())

template <class T> T *allocate(long Count) {
  return static_cast<T *>(omp_target_alloc(Count * sizeof(T), omp_get_default_device()));
}

template <class Index> double sum(const double *X, Index N) {
  double S = 0;
#pragma omp target teams distribute parallel for reduction(+ : S) is_device_ptr(X)
  for (Index I = 0; I < N; I++)
    S += X[I];
  return S;
}

double sumGrid(const double *X, int Rows, int Columns) {
  double S = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : S) is_device_ptr(X)
  for (int R = 0; R < Rows; R++)
    for (int C = 0; C < Columns; C++)
      S += X[R * Pitch + C];
  return S;
}

double relax(const double *X, double *Y, int Rows, int Columns) {
  double Change = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max : Change) is_device_ptr(X, Y)
  for (int R = 1; R < Rows - 1; R++)
    for (int C = 1; C < Columns - 1; C++) {
      const int I = R * Pitch + C;
      Y[I] = relaxed(X, I);
      Change = std::fmax(Change, std::fabs(Y[I] - X[I]));
    }
  return Change;
}

double sumRow(const double *X, int Columns) {
  double S = 0;
#pragma omp parallel for reduction(+ : S)
  for (int C = 0; C < Columns; C++)
    S += X[C];
  return S;
}

void sumRows(const double *X, double *Y, int Rows, int Columns) {
#pragma omp target teams distribute is_device_ptr(X, Y)
  for (int R = 0; R < Rows; R++)
    Y[R] = sumRow(X + R * Pitch, Columns);
}

int main() {
  auto *X = allocate<double>(Most), *Y = allocate<double>(Most);
  auto *F = allocate<float>(Most);
  auto *Z = allocate<Complex>(Most);
  auto *Columns = allocate<int>(Most), *Starts = allocate<int>(Most / MeanRow + 1);
#pragma omp target teams distribute parallel for is_device_ptr(X, F, Z, Columns, Starts)
  for (long I = 0; I < Most; I++) {
    X[I] = sample(I), F[I] = sparseOne(I), Z[I] = Complex(sample(I), 1), Columns[I] = column(I);
    if (I <= Most / MeanRow)
      Starts[I] = rowStart(I);
  }

  for (const long N : Sizes) {
    const Answers Expected(N);
    report("sum_f32", N, [&] {
      float S = 0;
#pragma omp target teams distribute parallel for reduction(+ : S) is_device_ptr(F)
      for (long I = 0; I < N; I++)
        S += F[I];
      return S == Expected.Ones;
    });
    report("complex", N, [&] {
      Complex S;
#pragma omp target teams distribute parallel for reduction(+ : S) is_device_ptr(Z)
      for (long I = 0; I < N; I++)
        S += Z[I];
      return S == Complex(Expected.Total, N);
    });
    report("index_i32", N, [&] { return sum<int>(X, N) == Expected.Total; });
    report("index_u32", N, [&] { return sum<unsigned>(X, N) == Expected.Total; });
    report("index_u64", N, [&] { return sum<unsigned long>(X, N) == Expected.Total; });
    report("scheduled", N, [&] {
      double S = 0;
#pragma omp target teams distribute parallel for reduction(+ : S) is_device_ptr(X) schedule(static)
      for (long I = 0; I < N; I++)
        S += X[I];
      return S == Expected.Total;
    });
    report("collapse2", N, [&] { return sumGrid(X, N / Pitch, Width) == Expected.Grid; });
    report("strided", N, [&] {
      double S = 0;
#pragma omp target teams distribute parallel for reduction(+ : S) is_device_ptr(X)
      for (long I = 0; I < N; I += Stride)
        S += X[I];
      return S == Expected.Strided;
    });
    report("stencil_max", N, [&] { return relax(X, Y, N / Pitch, Width) == Expected.Change; });
    report("sparse_rows", N, [&] { return multiplySparse(N / MeanRow, Starts, Columns, X, X, Y), true; });
    if (sum(Y, N / MeanRow) != Expected.Product)
      std::puts("sparse_rows WRONG");
    report("called_rows", N, [&] { return sumRows(X, Y, N / Pitch, Width), true; });
    if (sum(Y, N / Pitch) != Expected.Grid)
      std::puts("called_rows WRONG");
    report("heavy", N, [&] {
      double S = 0;
#pragma omp target teams distribute parallel for reduction(+ : S) is_device_ptr(X)
      for (long I = 0; I < N; I++)
        S += heavy(X[I]);
      return Expected.isHeavy(S);
    });
  }
}
