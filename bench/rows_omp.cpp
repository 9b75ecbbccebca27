// A result for each row, with rows whose length is known only at run time.

#include "rows.h"
#include "sparse.h"
#include <omp.h>

void sumRows(const double *X, double *Y, int Rows, int Columns) {
#pragma omp target teams distribute is_device_ptr(X, Y)
  for (int R = 0; R < Rows; R++) {
    double S = 0;
#pragma omp parallel for reduction(+ : S)
    for (int C = 0; C < Columns; C++)
      S += X[long(R) * Columns + C];
    Y[R] = S;
  }
}

void maxRows(const float *X, float *Y, long Rows, long Columns) {
#pragma omp target teams distribute is_device_ptr(X, Y)
  for (long R = 0; R < Rows; R++) {
    float M = 0;
#pragma omp parallel for reduction(max : M)
    for (long C = 0; C < Columns; C++)
      M = std::max(M, X[R * Columns + C]);
    Y[R] = M;
  }
}

void multiply(const double *A, const double *X, double *Y, int Rows, int Columns) {
#pragma omp target teams loop is_device_ptr(A, X, Y)
  for (int R = 0; R < Rows; R++) {
    double S = 0;
#pragma omp loop reduction(+ : S)
    for (int C = 0; C < Columns; C++)
      S += A[long(R) * Columns + C] * X[C];
    Y[R] = S;
  }
}

template <class T> T *allocate(long Count) {
  return static_cast<T *>(omp_target_alloc(Count * sizeof(T), omp_get_default_device()));
}

template <class T, class F, class G>
void reportRows(const std::string &Name, long N, long Rows, T *Y, F Run, G Wanted) {
  report(Name.c_str(), N, [&] { return Run(), true; });
  const auto Fetch = [&](T *To, long First, long Count) {
    omp_target_memcpy(To, Y + First, Count * sizeof(T), 0, 0, omp_get_initial_device(), omp_get_default_device());
  };
  checkEnds<T>(Name, Rows, Fetch, Wanted);
}

int main() {
  auto *X = allocate<double>(MostElements), *Y = allocate<double>(MostElements);
  auto *F = allocate<float>(MostElements), *G = allocate<float>(MostElements);
  auto *Columns = allocate<int>(MostElements), *Starts = allocate<int>(MostElements / RaggedMean + 1);
#pragma omp target teams distribute parallel for is_device_ptr(X, F, Columns, Starts)
  for (long I = 0; I < MostElements; I++) {
    X[I] = F[I] = sample(I), Columns[I] = raggedColumn(I);
    if (I <= MostElements / RaggedMean)
      Starts[I] = raggedStart(I);
  }

  for (const long N : Elements) {
    for (const int L : RowLengths)
      reportRows(
          named("row_sum_", L), N, N / L, Y, [&] { sumRows(X, Y, N / L, L); }, [&](long R) { return rowSum(R, L); });
    for (const int L : {16, 100, 1000})
      reportRows(
          named("row_max_", L), N, N / L, G, [&] { maxRows(F, G, N / L, L); }, [&](long R) { return rowMax(R, L); });
    const long Rows = N / RaggedMean;
    reportRows("ragged_rows", N, Rows, Y, [&] { multiplySparse(Rows, Starts, Columns, X, X, Y); }, raggedProduct);
    for (const int L : MatrixWidths)
      reportRows(
          named("matvec_", L), N, N / L, Y, [&] { multiply(X, X, Y, N / L, L); },
          [&](long R) { return rowProduct(R, L); });
  }
}
