// What rows_omp.cpp and rows_cub.cu share: the shapes, and the check of a result for each row.

#pragma once

#include "untuned.h"
#include <string>

constexpr long Elements[] = {1L << 16, 1L << 24, 1L << 27}, MostElements = Elements[2];
constexpr int RowLengths[] = {1, 3, 16, 40, 100, 1000, 16384}, MatrixWidths[] = {3, 16, 256, 8192};

// Ragged rows come in groups of 1,024 that hold 16,384 entries. The last of a group has a quarter of them.
constexpr int RaggedMean = 16;
BOTH int raggedStart(long Row) {
  const int Place = Row % 1024;
  return Row / 1024 * 16384 + Place / 2 * 24 + (Place % 2 ? sample(Row) % 24 : 0);
}
BOTH int raggedColumn(long I) { return I / RaggedMean + 3 * sample(I + 1); }

inline std::string named(const char *Name, int Length) { return Name + std::to_string(Length); }

inline double rowSum(long Row, int Length) {
  double Sum = 0;
  for (int C = 0; C < Length; C++)
    Sum += sample(Row * Length + C);
  return Sum;
}

inline double rowMax(long Row, int Length) {
  int Most = 0;
  for (int C = 0; C < Length; C++)
    Most = std::max(Most, sample(Row * Length + C));
  return Most;
}

inline double rowProduct(long Row, int Length) {
  double Sum = 0;
  for (int C = 0; C < Length; C++)
    Sum += sample(Row * Length + C) * sample(C);
  return Sum;
}

inline double raggedProduct(long Row) {
  double Sum = 0;
  for (long I = raggedStart(Row); I < raggedStart(Row + 1); I++)
    Sum += sample(I) * sample(raggedColumn(I));
  return Sum;
}

// Checks the first and the last rows. `Fetch` copies results from the device: to, first row, count.
template <class T, class F, class G> void checkEnds(const std::string &Name, long Rows, F Fetch, G Wanted) {
  std::vector<T> Got(std::min(Rows, std::clamp(Rows / 64, 8L, 2048L)));
  bool Right = true;
  for (const long First : {0L, Rows - long(Got.size())}) {
    Fetch(Got.data(), First, Got.size());
    for (size_t Row = 0; Row < Got.size(); Row++)
      Right &= Got[Row] == Wanted(First + Row);
  }
  if (!Right)
    std::printf("%s WRONG\n", Name.c_str());
}
