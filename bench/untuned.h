// What untuned_omp.cpp and untuned_cub.cu share: the data, the expected answers and the timing.

#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#ifdef __CUDACC__
#define BOTH __host__ __device__ inline
#else
#define BOTH inline
#endif

constexpr long Sizes[] = {1L << 16, 1L << 22, 1L << 27}, Most = Sizes[2];

// Small integers from a hash, so that sums are exact in any order.
BOTH int sample(long I) { return (unsigned(I) * 2654435761u >> 13) & 255; }
// One in 32 is 1, which keeps a float's sum exact.
BOTH float sparseOne(long I) { return sample(I) < 8; }

// Grids have `Width` used columns in rows of `Pitch`.
constexpr int Pitch = 1024, Width = 1000, Stride = 3;
template <class Grid> BOTH double relaxed(const Grid &At, long I) {
  return 0.25 * (At[I - 1] + At[I + 1] + At[I - Pitch] + At[I + Pitch]);
}

// Pairs of sparse rows hold 256 entries, split unevenly. Columns lie in a band.
constexpr int MeanRow = 128;
BOTH int rowStart(long Row) { return Row / 2 * 256 + (Row % 2 ? sample(Row) : 0); }
BOTH int column(long I) { return I / MeanRow + 3 * sample(I + 1); }

BOTH double heavy(double X) {
  double Sum = 0;
  for (int J = 1; J <= 8; J++)
    Sum += std::exp(-X / (64 * J)) * (2 + std::sin(X * J));
  return Sum;
}

struct Answers {
  double Ones = 0, Total = 0, Grid = 0, Strided = 0, Change = 0, Product = 0, Heavy = 0;

  explicit Answers(long N) {
    struct {
      double operator[](long I) const { return sample(I); }
    } X;
    long Counts[256] = {}, InGrid = 0, InStride = 0, InProduct = 0;
    for (long I = 0; I < N; I++) {
      Counts[sample(I)]++;
      InGrid += I % Pitch < Width ? sample(I) : 0;
      InProduct += sample(I) * sample(column(I));
    }
    for (long I = 0; I < N; I += Stride)
      InStride += sample(I);
    for (long Row = 1; Row < N / Pitch - 1; Row++)
      for (long I = Row * Pitch + 1; I < Row * Pitch + Width - 1; I++)
        Change = std::max(Change, std::fabs(relaxed(X, I) - X[I]));
    for (int Value = 0; Value < 256; Value++) {
      Ones += Value < 8 ? Counts[Value] : 0;
      Total += double(Counts[Value]) * Value;
      Heavy += Counts[Value] * heavy(Value);
    }
    Grid = InGrid, Strided = InStride, Product = InProduct;
  }

  bool isHeavy(double Sum) const { return std::fabs(Sum - Heavy) < 1e-10 * Heavy; }
};

// Prints "name n median_us ok", as the baseline workloads do. `Run` says whether its answer was right.
template <class F> void report(const char *Name, long N, F Run) {
  std::vector<double> Times;
  bool Right = true;
  for (int Round = 0; Round < 24 && !(Round > 4 && Times.back() > 1e5); Round++) {
    const auto Start = std::chrono::steady_clock::now();
    Right &= Run();
    if (Round >= 3)
      Times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - Start).count());
  }
  std::sort(Times.begin(), Times.end());
  std::printf("%-12s %10ld %10.1f %s\n", Name, N, Times[Times.size() / 2], Right ? "ok" : "WRONG");
  std::fflush(stdout);
}
