// A sparse matrix times a vector, which rows_omp.cpp and untuned_omp.cpp run on different rows.

#pragma once

inline void multiplySparse(int Rows, const int *Starts, const int *Columns, const double *Values, const double *X,
                           double *Y) {
#pragma omp target teams distribute is_device_ptr(Starts, Columns, Values, X, Y)
  for (int R = 0; R < Rows; R++) {
    double S = 0;
#pragma omp parallel for reduction(+ : S)
    for (int I = Starts[R]; I < Starts[R + 1]; I++)
      S += Values[I] * X[Columns[I]];
    Y[R] = S;
  }
}
