// Rows of many lengths, whose threads are part of a warp, a warp or the block.
// With few teams, each has many rows.
// warpfold-check: env OMP_NUM_TEAMS=3
#include "parts/check.h"
#include <algorithm>
#include <cstring>
#include <vector>

struct Peak {
  int value, at;
};
#pragma omp declare reduction(max                                                                                      \
:Peak : omp_out = omp_in.value > omp_out.value || (omp_in.value == omp_out.value && omp_in.at < omp_out.at) ? omp_in   \
                                                                                                            : omp_out) \
    initializer(omp_priv = Peak{-1, -1})

struct Matrix {
  int rows;
  std::vector<int> starts{0}, values;

  template <class F> Matrix(int rows, F length) : rows(rows) {
    for (int row = 0; row < rows; row++)
      starts.push_back(starts.back() + length(row));
    for (unsigned at = 0; at <= unsigned(starts.back()); at++)
      values.push_back(at * 2654435761u >> 22);
  }
  long sum(int row) const {
    long sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; at++)
      sum += values[at];
    return sum;
  }
};

#define MAPS map(to : starts[:rows + 1]) map(values[:size], out[:rows])

// `kernel` gives a result for each row, which must be `wanted`.
template <class Kernel, class Wanted> void compare(Matrix matrix, Kernel kernel, Wanted wanted) {
  const Matrix before = matrix;
  std::vector<long> out(matrix.rows + 1, 5);
  kernel(matrix.rows, matrix.starts.data(), matrix.values.data(), int(matrix.values.size()), out.data());
  int wrong = 0;
  for (int row = 0; row < matrix.rows; row++)
    wrong += out[row] != wanted(before, row);
  CHECK(wrong, 0);
}

long sumOf(const int *values, unsigned count) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (unsigned at = 0; at < count; at++)
    sum += values[at];
  return sum;
}

// Some rows skip their region, and each reads what it then writes.
void called(int rows, int *starts, int *values, int size, long *out) {
#pragma omp target teams distribute MAPS
  for (int row = 0; row < rows; row++) {
    const int first = starts[row], count = starts[row + 1] - first;
    out[row] += 2;
    if (row % 5 != 3)
      out[row] = out[row] * 3 + sumOf(values + first, count);
  }
}

// Each loop reads what other threads have written in the one before.
void staged(int rows, int *starts, int *values, int size, long *out) {
#pragma omp target teams distribute MAPS
  for (long row = 0; row < rows; row++) {
    const long first = starts[row], end = starts[row + 1];
    int most = 0;
#pragma omp parallel
    {
#pragma omp for reduction(max : most)
      for (long at = first; at < end; at++)
        most = std::max(most, values[at]);
#pragma omp for
      for (long at = end - 1; at >= first; at--)
        values[at] = most - values[at];
    }
#pragma omp parallel for reduction(+ : out[row])
    for (long at = first; at < end; at++)
      out[row] += values[at];
  }
}

void peaks(int rows, int *starts, int *values, int size, long *out) {
#pragma omp target teams distribute thread_limit(96) MAPS
  for (int row = 0; row < rows; row++) {
    Peak peak{-1, -1};
    int odd[2] = {};
#pragma omp parallel for reduction(max : peak) reduction(+ : odd)
    for (int at = starts[row]; at < starts[row + 1]; at++) {
      if (values[at] > peak.value)
        peak = {values[at], at};
      odd[values[at] & 1]++;
    }
    out[row] = peak.at * 10000L + odd[1];
  }
}

void looped(int rows, int *starts, int *values, int size, long *out) {
#pragma omp target teams loop thread_limit(80) MAPS
  for (int row = 0; row < rows; row++) {
    double sum = 1;
    unsigned char least = 255;
    bool all = true;
#pragma omp loop reduction(+ : sum) reduction(min : least) reduction(&& : all)
    for (int at = starts[row]; at < starts[row + 1]; at++) {
      sum += values[at];
      least = values[at] / 4 < least ? values[at] / 4 : least;
      all = all && values[at] > 9;
    }
    out[row] = long(sum) * 512 + least * 2 + all;
  }
}

// With a call in its body, clang gives this one thread in each team.
void loopedWithCall(int rows, int *starts, int *values, int size, long *out) {
#pragma omp target teams loop MAPS
  for (int row = 0; row < rows; row++) {
    long sum = 0;
#pragma omp loop
    for (int at = starts[row]; at < starts[row + 1]; at++)
      values[at] = std::max(values[at], 0) * 2;
#pragma omp loop reduction(+ : sum)
    for (int at = starts[row + 1]; at > starts[row]; at--)
      sum += values[at - 1];
    out[row] = sum;
  }
}

// Every lane must see what the first has stored.
void restricted(int rows, int *starts, int *__restrict values, int size, long *out) {
#pragma omp target teams loop MAPS
  for (int row = 0; row < rows; row++) {
    const int first = starts[row], end = starts[row + 1];
    int sum = 0;
#pragma omp loop reduction(+ : sum)
    for (int at = first; at < end; at++)
      sum += values[at] & 1;
    long scaled = 0;
    if (first < end) {
      values[first] += sum;
      const int now = values[first];
#pragma omp loop reduction(+ : scaled)
      for (int at = first; at < end; at++)
        scaled += now;
    }
    out[row] = scaled;
  }
}

// The combiner empties its second operand.
#pragma omp declare reduction(take:Peak : (omp_out.value += omp_in.value, omp_in.value = 0))
void taken(int rows, int *starts, int *values, int size, long *out) {
#pragma omp target teams distribute MAPS
  for (int row = 0; row < rows; row++) {
    Peak sum{};
#pragma omp parallel for reduction(take : sum)
    for (int at = starts[row]; at < starts[row + 1]; at++)
      sum.value += values[at];
    out[row] = sum.value;
  }
}

void rounded(int rows, int *starts, int *values, int size, long *out) {
#pragma omp target teams distribute MAPS
  for (int row = 0; row < rows; row++) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int at = starts[row]; at < starts[row + 1]; at++)
      sum += 1.f / (values[at] + 3);
    out[row] = __builtin_bit_cast(int, sum);
  }
}

void checkAll(const Matrix &matrix) {
  const auto first = [](const Matrix &m, int row) { return m.values.begin() + m.starts[row]; };
  const auto length = [](const Matrix &m, int row) { return m.starts[row + 1] - m.starts[row]; };
  const auto peak = [&](const Matrix &m, int row) { return std::max_element(first(m, row), first(m, row + 1)); };
  compare(matrix, called, [](const Matrix &m, int row) { return row % 5 == 3 ? 7 : 21 + m.sum(row); });
  compare(matrix, staged, [&](const Matrix &m, int row) { return 5 + *peak(m, row) * length(m, row) - m.sum(row); });
  compare(matrix, peaks, [&](const Matrix &m, int row) {
    const long at = length(m, row) ? peak(m, row) - m.values.begin() : -1;
    return at * 10000 + std::count_if(first(m, row), first(m, row + 1), [](int value) { return value & 1; });
  });
  compare(matrix, looped, [&](const Matrix &m, int row) {
    const int least = length(m, row) ? *std::min_element(first(m, row), first(m, row + 1)) : 1023;
    return (m.sum(row) + 1) * 512 + least / 4 * 2 + (least > 9);
  });
  compare(matrix, loopedWithCall, [](const Matrix &m, int row) { return 2 * m.sum(row); });
  compare(matrix, taken, [](const Matrix &m, int row) { return m.sum(row); });
  compare(matrix, restricted, [&](const Matrix &m, int row) {
    const long odd = std::count_if(first(m, row), first(m, row + 1), [](int value) { return value & 1; });
    return (*first(m, row) + odd) * length(m, row);
  });

  Matrix copy = matrix;
  std::vector<long> bits(matrix.rows + 1);
  rounded(copy.rows, copy.starts.data(), copy.values.data(), copy.values.size(), bits.data());
  compare(matrix, rounded, [&](const Matrix &, int row) { return bits[row]; });
}

int main() {
  const int many = 700;
  checkAll(Matrix(0, [](int) { return 0; }));
  checkAll(Matrix(3, [](int row) { return row * 700; }));
  checkAll(Matrix(many * 6, [](int row) { return row % 4; }));
  checkAll(Matrix(many, [](int) { return 16; }));
  checkAll(Matrix(many, [](int row) { return row % 350 < 2 ? 2100 : row % 37 == 0 ? 150 : row * 7 % 11; }));
  checkAll(Matrix(many / 7, [](int row) { return 30 + row % 80; }));
  return verdict();
}
