// Long loops in target regions that have no `teams`. Stock clang gives each one block, and cannot run the scans.

#include "whole.h"
#include <omp.h>

#pragma omp declare reduction(then:Affine : omp_out = then(omp_out, omp_in)) initializer(omp_priv = Affine{1, 0})

template <class T> T *allocate() {
  return static_cast<T *>(omp_target_alloc(Longest * sizeof(T), omp_get_default_device()));
}

template <class T> T inclusiveSums(const T *In, T *Out, long N) {
  T Sum = 0;
#pragma omp target is_device_ptr(In, Out) map(Sum)
#pragma omp parallel for reduction(inscan, + : Sum)
  for (long I = 0; I < N; I++) {
    Sum += In[I];
#pragma omp scan inclusive(Sum)
    Out[I] = Sum;
  }
  return Sum;
}

void offsets(const unsigned *Counts, unsigned *Starts, int N) {
#pragma omp target is_device_ptr(Counts, Starts)
  {
    unsigned Next = 0;
#pragma omp parallel for reduction(inscan, + : Next)
    for (int I = 0; I < N; I++) {
      Starts[I] = Next;
#pragma omp scan exclusive(Next)
      Next += Counts[I];
    }
  }
}

void recurrence(const unsigned *Keys, Affine *Maps, long N) {
#pragma omp target is_device_ptr(Keys, Maps)
  {
    Affine Map = {1, 0};
#pragma omp parallel for reduction(inscan, then : Map)
    for (long I = 0; I < N; I++) {
      Map = then(Map, stepOf(Keys[I]));
#pragma omp scan inclusive(Map)
      Maps[I] = Map;
    }
  }
}

template <class Total, class T> Total sum(const T *X, long N) {
  Total Sum = 0;
#pragma omp target parallel for reduction(+ : Sum) is_device_ptr(X)
  for (long I = 0; I < N; I++)
    Sum += X[I];
  return Sum;
}

void twice(const double *X, double *Y, long N) {
#pragma omp target parallel for is_device_ptr(X, Y)
  for (long I = 0; I < N; I++)
    Y[I] = 2 * X[I];
}

template <class F> void check(const char *Name, long N, F IsRight) {
  long Wrong = 0;
#pragma omp target teams distribute parallel for reduction(+ : Wrong) firstprivate(IsRight)
  for (long I = 0; I < N; I++)
    Wrong += !IsRight(I);
  if (Wrong)
    std::printf("%s WRONG\n", Name);
}

int main() {
  auto *K = allocate<unsigned>();
  auto *X = allocate<double>(), *Y = allocate<double>();
  auto *P = reinterpret_cast<unsigned *>(Y);
  auto *M = reinterpret_cast<Affine *>(Y);
#pragma omp target teams distribute parallel for is_device_ptr(K, X)
  for (long I = 0; I < Longest; I++)
    X[I] = K[I] = sample(I);

  for (const long N : Lengths) {
    const long Total = expectedSum(N);
    report("long_scan", N, [&] { return inclusiveSums(K, P, N) == unsigned(Total); });
    check("long_scan", N, [=](long I) { return P[I] == (I ? P[I - 1] : 0) + K[I]; });
    report("scan_f64", N, [&] { return inclusiveSums(X, Y, N) == Total; });
    check("scan_f64", N, [=](long I) { return Y[I] == (I ? Y[I - 1] : 0) + X[I]; });
    report("offsets", N, [&] { return offsets(K, P, N), true; });
    check("offsets", N, [=](long I) { return P[I] == (I ? P[I - 1] + K[I - 1] : 0); });
    report("recurrence", N, [&] { return recurrence(K, M, N), true; });
    check("recurrence", N,
          [=](long I) { return M[I].Offset == then(I ? M[I - 1] : Affine{1, 0}, stepOf(K[I])).Offset; });
    report("lone_sum", N, [&] { return sum<double>(X, N) == Total; });
    report("lone_count", N, [&] { return sum<long>(K, N) == Total; });
    report("lone_scale", N, [&] { return twice(X, Y, N), true; });
    check("lone_scale", N, [=](long I) { return Y[I] == 2 * X[I]; });
  }
}
