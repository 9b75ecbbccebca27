// What sections_omp.cpp and sections_cub.cu share: the keys, and the check of a histogram.

#pragma once

#include "untuned.h"

constexpr long Lengths[] = {1L << 22, 1L << 28}, Longest = Lengths[1];
constexpr int FewBins = 256, ManyBins = 1 << 20;

// A histogram of fewer bins takes the low bits.
BOTH int key(long I) { return (unsigned(I) * 2654435761u >> 7) % ManyBins; }

template <class T> std::vector<T> expectedCounts(long N, int Bins) {
  std::vector<T> Counts(Bins);
  for (long I = 0; I < N; I++)
    Counts[key(I) & (Bins - 1)]++;
  return Counts;
}

// The many bins stay on the device and gather every round's counts.
inline void checkRounds(const std::vector<int> &Got, long N, int Rounds) {
  std::vector<int> Wanted = expectedCounts<int>(N, ManyBins);
  for (int &Count : Wanted)
    Count *= Rounds;
  if (Got != Wanted)
    std::puts("section_1m WRONG");
}
