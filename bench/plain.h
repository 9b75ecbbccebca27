// What plain_omp.cpp and plain_cub.cu share: loops with no reduction, each as the work of one element, and its check.

#pragma once

#include "untuned.h"

constexpr long Short = 4096, Middle = 1L << 21, Long = 1L << 27;
constexpr int RowLength = 4096, Side = 512, Terms = 16, Tile = 16, MatrixSide = 1024;
static_assert(long(Side) * Side * Side == Long);

template <class T> BOTH T triad(const T *X, const T *Y, long I) { return X[I] + T(3) * Y[I]; }

BOTH double stencil(const double *X, long I, int Nx, int Ny) {
  const long Plane = long(Nx) * Ny;
  return X[I - 1] + X[I + 1] + X[I - Nx] + X[I + Nx] + X[I - Plane] + X[I + Plane] - 6 * X[I];
}

BOTH double polynomial(const double *Coefficients, double X) {
  double Sum = 0;
  for (int K = 0; K < Terms; K++)
    Sum = Sum * X + Coefficients[K];
  return Sum;
}

// It keeps 48 doubles in registers.
BOTH double mixed(double X) {
  constexpr int Count = 48;
  double State[Count];
#pragma unroll
  for (int K = 0; K < Count; K++)
    State[K] = X + K;
  for (int Round = 0; Round < 4; Round++)
#pragma unroll
    for (int K = 0; K < Count; K++)
      State[K] = 0.5 * State[K] + 0.25 * State[(K + 7) % Count];
  return State[0] + State[Count / 2];
}

// `Read` fetches an element of the result from the device. The inputs are X[I] = sample(I) and Y[I] = sample(I + 1).
template <class R, class W> void verify(const char *Name, long First, long Count, R Read, W Wanted) {
  for (const long I : {First, First + Count / 3, First + Count - 1})
    if (!(std::fabs(Read(I) - Wanted(I)) <= 1e-9 * std::fabs(Wanted(I))))
      std::printf("%s WRONG\n", Name);
}

inline double wantedTriad(long I) { return sample(I) + 3 * sample(I + 1); }
inline double wantedStencil(long I) {
  const auto Pair = [&](long Step) { return sample(I - Step) + sample(I + Step) - 2 * sample(I); };
  return Pair(1) + Pair(Side) + Pair(Side * Side);
}
inline double wantedProduct(long I) {
  double Sum = 0;
  for (int K = 0; K < MatrixSide; K++)
    Sum += sample(I / MatrixSide * MatrixSide + K) * sample(K * MatrixSide + I % MatrixSide + 1);
  return Sum;
}

// Times each loop of `Loops`, which has a method for each and keeps its arrays on the device.
template <class L> void runAll(L &Loops) {
  const auto Timed = [&](const char *Name, long N, auto Run, auto Wanted, long First = 0, long Count = 0) {
    Loops.clear();
    report(Name, N, [&] { return Run(), true; });
    verify(Name, First, Count ? Count : N, [&](long I) { return Loops.result(I); }, Wanted);
  };
  for (const long N : {Short, Middle, Long}) {
    Timed("triad", N, [&] { Loops.direct(N); }, wantedTriad);
    Timed("lambda", N, [&] { Loops.throughLambda(N); }, wantedTriad);
    report("triad_f32", N, [&] { return Loops.single(N), true; });
    verify("triad_f32", 0, N, [&](long I) { return Loops.singleResult(I); }, wantedTriad);
  }
  Timed("rows", Long, [&] { Loops.byRows(Long / RowLength, RowLength); }, wantedTriad);
  Timed("two_stores", Long, [&] { Loops.twoStores(Long / RowLength, RowLength); }, wantedTriad);
  Timed("stencil", Long, [&] { Loops.sevenPoints(Side, Side, Side); }, wantedStencil, Side * Side + Side + 1, Side - 2);
  Timed("heavy", Middle, [&] { Loops.computes(Middle); }, [](long I) { return heavy(sample(I)); });
  Timed("registers", Middle, [&] { Loops.registers(Middle); }, [](long I) { return mixed(sample(I)); });
  Timed("tiles", MatrixSide * MatrixSide, [&] { Loops.tiledProduct(MatrixSide); }, wantedProduct);

  double Coefficients[Terms];
  for (int K = 0; K < Terms; K++)
    Coefficients[K] = K % 3;
  for (const long N : {Short, 16 * Short, Middle}) {
    report("small_maps", N, [&] { return Loops.withSmallMaps(N, Coefficients) == 1; });
    verify(
        "small_maps", 0, N, [&](long I) { return Loops.result(I); },
        [&](long I) { return polynomial(Coefficients, sample(I)); });
  }
}
