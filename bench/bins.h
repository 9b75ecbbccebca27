// What bins_omp.cpp and bins_cub.cu share: the data, and the expected answers.

#pragma once

#include "untuned.h"

constexpr long Lengths[] = {1L << 16, 1L << 24, 1L << 27}, Longest = Lengths[2];
constexpr int Bins = 256, FewBins = 16, ManyBins = 1024, Threshold = 96;

// The data repeats, so that the host can find the answers from one period.
constexpr long Period = 1 << 16;
BOTH unsigned scrambled(long I) {
  unsigned Bits = unsigned(I % Period + 1) * 2654435761u;
  Bits = (Bits ^ Bits >> 15) * 2246822519u;
  return Bits ^ Bits >> 13;
}

// A histogram of fewer bins takes the low bits.
BOTH int key(long I) { return scrambled(I) % ManyBins; }
BOTH int level(long I) { return scrambled(I) >> 12; }
// Sums of these are exact in any order, in a float too.
BOTH double weight(long I) { return (scrambled(I) >> 20 & 7) * 0.25; }
BOTH char letter(long I) { return ' ' + (scrambled(I) >> 24) % 64; }

template <class T, class F> std::vector<T> expectedSums(long N, int Count, F Term) {
  std::vector<T> Sums(Count);
  for (long I = 0; I < Period; I++)
    Sums[key(I) % Count] += Term(I) * (N / Period);
  return Sums;
}

struct Expected {
  std::vector<double> Weights, Few, Many, Cut, Moments;
  std::vector<float> Singles;
  std::vector<int> Peaks = std::vector<int>(FewBins);
  long Spaces = 0;

  explicit Expected(long N)
      : Weights(expectedSums<double>(N, Bins, weight)), Few(expectedSums<double>(N, FewBins, weight)),
        Many(expectedSums<double>(N, ManyBins, weight)),
        Cut(expectedSums<double>(N, Bins, [](long I) { return key(I) % Bins < Threshold ? 0 : weight(I); })),
        Moments(expectedSums<double>(N, Bins, [](long I) { return weight(I) * weight(I); })),
        Singles(Weights.begin(), Weights.end()) {
    Moments.insert(Moments.begin(), Weights.begin(), Weights.end());
    for (long I = 0; I < Period; I++) {
      Peaks[key(I) % FewBins] = std::max(Peaks[key(I) % FewBins], level(I));
      Spaces += letter(I) == ' ' ? N / Period : 0;
    }
  }
};

// `Fill` gets bins that start at 0.
template <class T, class F> void reportBins(const char *Name, long N, const std::vector<T> &Wanted, F Fill) {
  report(Name, N, [&] {
    std::vector<T> Got(Wanted.size());
    Fill(Got.data());
    return Got == Wanted;
  });
}
