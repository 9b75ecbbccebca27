// Histograms whose length is known only at run time, beside one of fixed length. Stock clang cannot compile them.

#include "sections.h"
#include <omp.h>

template <class T> void count(const int *Keys, long N, T *Counts, int Bins) {
#pragma omp target teams distribute parallel for reduction(+ : Counts[0 : Bins]) is_device_ptr(Keys)
  for (long I = 0; I < N; I++)
    Counts[Keys[I] & (Bins - 1)]++;
}

void countFixed(const int *Keys, long N, int *Counts) {
#pragma omp target teams distribute parallel for reduction(+ : Counts[0 : FewBins]) is_device_ptr(Keys)
  for (long I = 0; I < N; I++)
    Counts[Keys[I] & (FewBins - 1)]++;
}

template <class T, class F> void reportFew(const char *Name, long N, F Count) {
  const std::vector<T> Wanted = expectedCounts<T>(N, FewBins);
  report(Name, N, [&] {
    std::vector<T> Counts(FewBins);
    Count(Counts.data());
    return Counts == Wanted;
  });
}

int main() {
  auto *Keys = static_cast<int *>(omp_target_alloc(Longest * sizeof(int), omp_get_default_device()));
#pragma omp target teams distribute parallel for is_device_ptr(Keys)
  for (long I = 0; I < Longest; I++)
    Keys[I] = key(I);

  for (const long N : Lengths) {
    reportFew<int>("fixed_256", N, [&](int *Counts) { countFixed(Keys, N, Counts); });
    reportFew<int>("section_256", N, [&](int *Counts) { count(Keys, N, Counts, FewBins); });
    reportFew<double>("section_f64", N, [&](double *Counts) { count(Keys, N, Counts, FewBins); });

    std::vector<int> Many(ManyBins);
    int *Counts = Many.data(), Rounds = 0;
#pragma omp target data map(Counts[0 : ManyBins])
    report("section_1m", N, [&] { return count(Keys, N, Counts, ManyBins), ++Rounds > 0; });
    checkRounds(Many, N, Rounds);
  }
}
