// Weighted histograms, maxima in bins, a test of all elements and a count over bytes.

#include "bins.h"
#include <omp.h>

template <class T> T *allocate(long Count) {
  return static_cast<T *>(omp_target_alloc(Count * sizeof(T), omp_get_default_device()));
}

template <int Count, class T> void weigh(const int *Keys, const T *W, long N, T *Sums) {
#pragma omp target teams distribute parallel for reduction(+ : Sums[0 : Count]) is_device_ptr(Keys, W)
  for (long I = 0; I < N; I++)
    Sums[Keys[I] & (Count - 1)] += W[I];
}

void weighSection(const int *Keys, const double *W, long N, double *Sums, int Count) {
#pragma omp target teams distribute parallel for reduction(+ : Sums[0 : Count]) is_device_ptr(Keys, W)
  for (long I = 0; I < N; I++)
    Sums[Keys[I] & (Count - 1)] += W[I];
}

void weighCut(const int *Keys, const double *W, long N, double *Sums) {
#pragma omp target teams distribute parallel for reduction(+ : Sums[0 : Bins]) is_device_ptr(Keys, W)
  for (long I = 0; I < N; I++) {
    const int Bin = Keys[I] & (Bins - 1);
    if (Bin >= Threshold)
      Sums[Bin] += W[I];
  }
}

void moments(const int *Keys, const double *W, long N, double *Sums, double *Squares) {
#pragma omp target teams distribute parallel for reduction(+ : Sums[0 : Bins], Squares[0 : Bins]) is_device_ptr(Keys, W)
  for (long I = 0; I < N; I++) {
    const int Bin = Keys[I] & (Bins - 1);
    Sums[Bin] += W[I];
    Squares[Bin] += W[I] * W[I];
  }
}

void peaks(const int *Keys, const int *Levels, long N, int *Peaks) {
#pragma omp target teams distribute parallel for reduction(max : Peaks[0 : FewBins]) is_device_ptr(Keys, Levels)
  for (long I = 0; I < N; I++) {
    const int Bin = Keys[I] & (FewBins - 1);
    Peaks[Bin] = std::max(Peaks[Bin], Levels[I]);
  }
}

void peaksByIf(const int *Keys, const int *Levels, long N, int *Peaks) {
#pragma omp target teams distribute parallel for reduction(max : Peaks[0 : FewBins]) is_device_ptr(Keys, Levels)
  for (long I = 0; I < N; I++)
    if (Levels[I] > Peaks[Keys[I] & (FewBins - 1)])
      Peaks[Keys[I] & (FewBins - 1)] = Levels[I];
}

bool allBelow(const double *X, long N, double Limit) {
  bool Ok = true;
#pragma omp target teams distribute parallel for reduction(&& : Ok) is_device_ptr(X)
  for (long I = 0; I < N; I++)
    Ok = Ok && std::fabs(X[I]) < Limit;
  return Ok;
}

bool anyNegative(const int *X, int N) {
  int Found = 0;
#pragma omp target teams distribute parallel for reduction(|| : Found) is_device_ptr(X)
  for (int I = 0; I < N; I++)
    Found = Found || X[I] < 0;
  return Found;
}

long countSpaces(const char *Text, long N) {
  long Count = 0;
#pragma omp target teams distribute parallel for reduction(+ : Count) is_device_ptr(Text)
  for (long I = 0; I < N; I++)
    if (Text[I] == ' ')
      Count++;
  return Count;
}

int main() {
  auto *Keys = allocate<int>(Longest), *Levels = allocate<int>(Longest);
  auto *W = allocate<double>(Longest);
  auto *F = allocate<float>(Longest);
  auto *Text = allocate<char>(2 * Longest);
#pragma omp target teams distribute parallel for is_device_ptr(Keys, Levels, W, F, Text)
  for (long I = 0; I < Longest; I++)
    Keys[I] = key(I), Levels[I] = level(I), F[I] = W[I] = weight(I), Text[I] = Text[Longest + I] = letter(I);

  for (const long N : Lengths) {
    const Expected Wanted(N);
    reportBins("weights_f64", N, Wanted.Weights, [&](double *Sums) { weigh<Bins>(Keys, W, N, Sums); });
    reportBins("weights_f32", N, Wanted.Singles, [&](float *Sums) { weigh<Bins>(Keys, F, N, Sums); });
    reportBins("weights_16", N, Wanted.Few, [&](double *Sums) { weigh<FewBins>(Keys, W, N, Sums); });
    reportBins("weights_1k", N, Wanted.Many, [&](double *Sums) { weigh<ManyBins>(Keys, W, N, Sums); });
    reportBins("weights_any", N, Wanted.Weights, [&](double *Sums) { weighSection(Keys, W, N, Sums, Bins); });
    reportBins("weights_cut", N, Wanted.Cut, [&](double *Sums) { weighCut(Keys, W, N, Sums); });
    reportBins("moments", N, Wanted.Moments, [&](double *Sums) { moments(Keys, W, N, Sums, Sums + Bins); });
    reportBins("max_bins", N, Wanted.Peaks, [&](int *Peaks) { peaks(Keys, Levels, N, Peaks); });
    reportBins("max_bins_if", N, Wanted.Peaks, [&](int *Peaks) { peaksByIf(Keys, Levels, N, Peaks); });
    report("all_of", N, [&] { return allBelow(W, N, 2); });
    report("any_of", N, [&] { return !anyNegative(Levels, N); });
    report("count_bytes", 2 * N, [&] { return countSpaces(Text, 2 * N) == 2 * Wanted.Spaces; });
  }
}
