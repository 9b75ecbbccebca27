// What whole_omp.cpp and whole_cub.cu share: the lengths, the operator that does not commute, and the expected sums.

#pragma once

#include "untuned.h"

constexpr long Lengths[] = {1L << 16, 1L << 24, 1L << 28}, Longest = Lengths[2];

// The map from x to Factor * x + Offset. Scanning these solves a linear recurrence.
struct Affine {
  unsigned Factor, Offset;
};
BOTH Affine then(Affine First, Affine Second) {
  return {First.Factor * Second.Factor, First.Offset * Second.Factor + Second.Offset};
}
BOTH Affine stepOf(int Key) { return {2u * Key + 1, unsigned(Key)}; }

inline long expectedSum(long N) {
  long Sum = 0;
  for (long I = 0; I < N; I++)
    Sum += sample(I);
  return Sum;
}
