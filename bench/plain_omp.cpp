// Loops with no reduction, as a scientist would write them.

#include "plain.h"
#include <omp.h>

template <class T> T *onDevice() {
  T *Array = new T[Long];
#pragma omp target enter data map(alloc : Array[0 : Long])
  return Array;
}

template <class T> T fetch(T *Array, long I) {
#pragma omp target update from(Array[I : 1])
  return Array[I];
}

template <class F> void forEach(long N, F Body) {
#pragma omp target teams distribute parallel for
  for (long I = 0; I < N; I++)
    Body(I);
}

static double *X, *Y, *Out, *Other;
static float *SingleX, *SingleY, *SingleOut;

struct Loops {
  Loops() {
    X = onDevice<double>(), Y = onDevice<double>(), Out = onDevice<double>(), Other = onDevice<double>();
    SingleX = onDevice<float>(), SingleY = onDevice<float>(), SingleOut = onDevice<float>();
#pragma omp target teams distribute parallel for
    for (long I = 0; I < Long; I++)
      X[I] = SingleX[I] = sample(I), Y[I] = SingleY[I] = sample(I + 1);
  }

  static void clear() {
#pragma omp target teams distribute parallel for
    for (long I = 0; I < Long; I++)
      Out[I] = SingleOut[I] = -1;
  }
  static double result(long I) { return fetch(Out, I); }
  static double singleResult(long I) { return fetch(SingleOut, I); }

  static void direct(int N) {
#pragma omp target teams distribute parallel for
    for (int I = 0; I < N; I++)
      Out[I] = triad(X, Y, I);
  }

  static void single(int N) {
#pragma omp target teams distribute parallel for
    for (int I = 0; I < N; I++)
      SingleOut[I] = triad(SingleX, SingleY, I);
  }

  static void throughLambda(long N) {
    double *A = X, *B = Y, *C = Out;
#pragma omp target data use_device_ptr(A, B, C)
    forEach(N, [=](long I) { C[I] = triad(A, B, I); });
  }

  static void byRows(int Rows, int Length) {
#pragma omp target teams distribute
    for (int Row = 0; Row < Rows; Row++)
#pragma omp parallel for
      for (int K = 0; K < Length; K++)
        Out[Row * Length + K] = triad(X, Y, Row * Length + K);
  }

  static void twoStores(int Rows, int Length) {
#pragma omp target teams distribute parallel for simd collapse(2)
    for (int Row = 0; Row < Rows; Row++)
      for (int K = 0; K < Length; K++) {
        Out[Row * Length + K] = triad(X, Y, Row * Length + K);
        Other[Row * Length + K] = X[Row * Length + K] - Row;
      }
  }

  static void sevenPoints(int Nx, int Ny, int Nz) {
#pragma omp target teams distribute parallel for collapse(3)
    for (int K = 1; K < Nz - 1; K++)
      for (int J = 1; J < Ny - 1; J++)
        for (int I = 1; I < Nx - 1; I++)
          Out[(K * Ny + J) * Nx + I] = stencil(X, (K * Ny + J) * Nx + I, Nx, Ny);
  }

  static void computes(int N) {
#pragma omp target teams distribute parallel for
    for (int I = 0; I < N; I++)
      Out[I] = heavy(X[I]);
  }

  static void registers(int N) {
#pragma omp target teams distribute parallel for
    for (int I = 0; I < N; I++)
      Out[I] = mixed(X[I]);
  }

  static void tiledProduct(int N) {
#pragma omp target teams num_teams(N / Tile * (N / Tile)) thread_limit(Tile *Tile)
    {
      double A[Tile][Tile], B[Tile][Tile];
#pragma omp parallel
      {
        const int Column = omp_get_thread_num() % Tile, Row = omp_get_thread_num() / Tile;
        const int J = omp_get_team_num() % (N / Tile) * Tile + Column, I = omp_get_team_num() / (N / Tile) * Tile + Row;
        double Sum = 0;
        for (int First = 0; First < N; First += Tile) {
          A[Row][Column] = X[I * N + First + Column], B[Row][Column] = Y[(First + Row) * N + J];
#pragma omp barrier
          for (int K = 0; K < Tile; K++)
            Sum += A[Row][K] * B[K][Column];
#pragma omp barrier
        }
        Out[I * N + J] = Sum;
      }
    }
  }

  static int withSmallMaps(int N, const double *Coefficients) {
    int HasZero = 0;
#pragma omp target teams distribute parallel for map(to : Coefficients[0 : Terms]) map(tofrom : HasZero)
    for (int I = 0; I < N; I++) {
      Out[I] = polynomial(Coefficients, X[I]);
      if (X[I] == 0)
        HasZero = 1;
    }
    return HasZero;
  }
};

int main() {
  Loops All;
  runAll(All);
}
