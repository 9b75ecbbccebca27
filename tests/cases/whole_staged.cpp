// Scans across the whole device whose tiles wait in shared memory: records of each size that do, in whole tiles and a
// rest.
#include "parts/check.h"
#include <vector>

constexpr int Length = 3 * 8192 + 77;

// The map from x to factor * x + offset. These do not commute, and the combiner spoils its second operand.
template <class T> struct Affine {
  T factor, offset;

  void then(Affine &next) {
    *this = {T(1u * factor * next.factor), T(1u * offset * next.factor + next.offset)};
    next.offset = 0;
  }
};
#pragma omp declare reduction(then : Affine<unsigned char>, Affine<unsigned short>, Affine<unsigned>,                  \
                                  Affine<unsigned long> : omp_out.then(omp_in)) initializer(omp_priv = {1, 0})

template <class T> void composes() {
  std::vector<T> offsets(Length);
  T *out = offsets.data();
  Affine<T> map = {3, 9}, wanted = map;
#pragma omp target map(out[ : Length], map)
#pragma omp parallel for reduction(inscan, then : map)
  for (int i = 0; i < Length; i++) {
    out[i] = map.offset;
#pragma omp scan exclusive(map)
    map = {T(2 * i + 1), T(i)};
  }
  int wrong = 0;
  for (int i = 0; i < Length; i++) {
    Affine<T> next = {T(2 * i + 1), T(i)};
    wrong += out[i] != wanted.offset;
    wanted.then(next);
  }
  CHECK(wrong, 0);
  CHECK(map.offset == wanted.offset, true);
}

// The record has 12 bytes, and the scan phase reads a variable of the input phase.
void several() {
  std::vector<int> values(Length);
  int *out = values.data(), sum = 1, most = 0, bits = 0;
#pragma omp target map(out[ : Length], sum, most, bits)
#pragma omp parallel for reduction(inscan, + : sum) reduction(inscan, max : most) reduction(inscan, ^ : bits)
  for (int i = 0; i < Length; i++) {
    const int own = i % 7;
    sum += own, most = i, bits ^= 1;
#pragma omp scan inclusive(sum, most, bits)
    out[i] = sum + most + bits + own;
  }
  int wrong = 0;
  for (int i = 0, wanted = 1; i < Length; i++)
    wrong += out[i] != (wanted += i % 7) + i + (i + 1) % 2 + i % 7;
  CHECK(wrong, 0);
}

// A sum that can start anew. The threads' copies of its total differ in their padding, so only one may write that.
struct Segment {
  long sum;
  bool starts;
};
#pragma omp declare reduction(join                                                                                     \
:Segment : omp_out = {omp_in.starts ? omp_in.sum : omp_out.sum + omp_in.sum, omp_in.starts || omp_out.starts})         \
    initializer(omp_priv = {0, false})

void segments(int n) {
  std::vector<long> sums(n);
  long *out = sums.data();
  Segment last = {};
#pragma omp target map(from : out[ : n]) map(last)
#pragma omp parallel for reduction(inscan, join : last)
  for (int i = 0; i < n; i++) {
    last = {i % 100 ? last.sum + 1 : 1, i % 100 == 0};
#pragma omp scan inclusive(last)
    out[i] = last.sum;
  }
  int wrong = 0;
  for (int i = 0; i < n; i++)
    wrong += out[i] != i % 100 + 1;
  CHECK(wrong, 0);
  CHECK(last.sum, sums.back());
}

// The total is the last prefix, to the bit, also where a tile ends the loop.
std::vector<float> inexact(int n) {
  std::vector<float> sums(n);
  float *out = sums.data(), sum = 0;
#pragma omp target map(from : out[ : n]) map(sum)
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < n; i++) {
    sum += 1.0f / (1 + i % 977);
#pragma omp scan inclusive(sum)
    out[i] = sum;
  }
  CHECK(sum, sums.back());
  return sums;
}

int main() {
  composes<unsigned char>();
  composes<unsigned short>();
  composes<unsigned>();
  composes<unsigned long>();
  several();
  segments(300);
  segments(Length);
  CHECK(inexact(4 * 8192) == inexact(4 * 8192), true);
  return verdict();
}
