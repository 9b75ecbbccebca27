// Small reduced arrays mean the same when they pass through pinned memory, and when only the last team updates them.
// warpfold-check: stock-source parts/launch_arrays_stock.cpp
#include "parts/launch_arrays.h"
#include "parts/check.h"
#include <algorithm>
#include <limits>
#include <numeric>
#include <omp.h>
#include <vector>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define LOOP(...) PRAGMA(omp target teams distribute parallel for __VA_ARGS__) for (int i = 0; i < n; i++)

template <class T> T term(int i) { return T((i + 1) * 0x9e3779b97f4a7c15 >> (i % 3 ? 0 : 40)); }

// The values have either sign, and some elements get none.
#define OPERATOR(NAME, OPERATOR, UPDATE)                                                                               \
  template <class T> void NAME(int n, T start) {                                                                       \
    T got[12], wanted[12];                                                                                             \
    std::fill_n(got, 12, start), std::fill_n(wanted, 12, start);                                                       \
    for (int round = 0; round < 2; round++) {                                                                          \
      LOOP(reduction(OPERATOR : got) num_teams(5)) {                                                                   \
        T &e = got[i % 10], v = term<T>(i + round);                                                                    \
        UPDATE;                                                                                                        \
      }                                                                                                                \
      for (int i = 0; i < n; i++) {                                                                                    \
        T &e = wanted[i % 10], v = term<T>(i + round);                                                                 \
        UPDATE;                                                                                                        \
      }                                                                                                                \
      CHECK(std::equal(got, got + 12, wanted), true);                                                                  \
    }                                                                                                                  \
  }
OPERATOR(sums, +, e -= v)
OPERATOR(ands, &, e &= v | v << 1 | v >> 3)
OPERATOR(ors, |, e |= v & v >> 3)
OPERATOR(xors, ^, e ^= v)
OPERATOR(least, min, e = std::min(e, v))
OPERATOR(greatest, max, e = std::max(e, v))

template <class T> void extrema(int n) {
  for (const T start : {std::numeric_limits<T>::min(), T(7), std::numeric_limits<T>::max()})
    least(n, start), greatest(n, start);
}

template <class T> void count(T *bins, int first, int length, int n) {
  LOOP(reduction(+ : bins [first:length])) bins[first + i % length]++;
}

template <class T> long total(const std::vector<T> &bins) { return std::accumulate(bins.begin(), bins.end(), 0L); }

// Around the most that a slot, a relay and a team's copy hold.
template <class T> void lengths() {
  for (const int bytes : {8, 8192 - 8, 8192, 8192 + 8, 16384 + 8}) {
    const int length = bytes / sizeof(T);
    std::vector<T> bins(length + 4, 1);
    count(bins.data(), 3, length, 2 * length);
    CHECK(bins[2], 1), CHECK(bins[3], 3), CHECK(bins[length + 2], 3), CHECK(bins[length + 3], 1);
    CHECK(total(bins), 3 * length + 4);
  }
}

template <class T> void dataEnvironment() {
  std::vector<T> storage(64, 1);
  T *const bins = storage.data();
  // The device's copy counts, and does not come back. The elements on either side of it are not present.
#pragma omp target data map(bins[16 : 32])
  {
    bins[20] = 100;
    count(bins, 20, 8, 80), count(bins, 0, 16, 32), count(bins, 48, 16, 48);
    CHECK(bins[20], 100), CHECK(bins[15], 3), CHECK(bins[48], 4);
  }
  CHECK(bins[20], 11), CHECK(total(storage), 64 + 80 + 32 + 48);

  // Another entry finds the mapped part around the section.
  const int n = 400;
  T *const inside = bins + 9;
  LOOP(map(bins [0:10]) reduction(+ : bins [2:4])) bins[2 + i % 4] += *inside;
  CHECK(bins[1], 3), CHECK(bins[2], 303), CHECK(bins[6], 3);
#pragma omp target map(always, tofrom : bins[0 : 10])
#pragma omp teams distribute parallel for reduction(+ : bins[2 : 4])
  for (int i = 0; i < n; i++)
    bins[2 + i % 4]++;
  CHECK(bins[1], 3), CHECK(bins[5], 403), CHECK(bins[9], 3);

  LOOP(reduction(+ : bins [60:4]) nowait) bins[60 + i % 4]++;
#pragma omp taskwait
  LOOP(reduction(+ : bins [60:4]) device(omp_get_initial_device())) bins[60 + i % 4]++;
  LOOP(reduction(+ : bins [63:1])) bins[63]++;
  CHECK(bins[60], 204), CHECK(bins[63], 604);
}

int onDevice[4];
#pragma omp declare target(onDevice)

void declaredForDevice(int n) {
  int *const bins = onDevice;
  count(bins, 0, 4, n), count(bins, 0, 4, n);
  CHECK(onDevice[3], 0);
#pragma omp target update from(onDevice)
  CHECK(onDevice[3], n / 2);
}

// Together these overfill a slot and a relay.
void several(int n, int length) {
  std::vector<int> fixed(1500, 1), varying(length, 2);
  std::vector<long> peaks(500, -1);
  int *const a = fixed.data(), *const b = varying.data(), sum = 3;
  long *const c = peaks.data();
  double weights[8] = {4}, few[3] = {5};
  LOOP(reduction(+ : a [0:1500], b [0:length], sum, weights, few) reduction(max : c [0:500])) {
    a[i % 1500]++, b[i % length] += 2, sum++, weights[i % 8] += 0.5, few[0]++, few[2]--;
    c[i % 500] = std::max<long>(c[i % 500], i);
  }
  CHECK(total(fixed), 1500 + n), CHECK(total(varying), 2 * length + 2 * n), CHECK(peaks[499], n - 1);
  CHECK(sum, 3 + n), CHECK(weights[0], 4 + n / 16.0), CHECK(few[0], 5 + n), CHECK(few[2], -n);
}

// Either section, or both, may be too long for its share of a relay.
void twoSections(int n, int first, int second) {
  std::vector<int> one(first, 1), other(second, 2);
  int *const a = one.data(), *const b = other.data();
  LOOP(reduction(+ : a [0:first], b [0:second])) a[i % first]++, b[i % second]--;
  CHECK(total(one), first + n), CHECK(total(other), 2 * second - n);
}

// Each thread has its own part of one array. Some launches are deferred, and use a relay but no slot.
void atOnce() {
  constexpr int Threads = 8, Length = 5, Rounds = 12;
  std::vector<long> storage(2 * Threads * Length);
  long *const bins = storage.data();
#pragma omp parallel for num_threads(Threads)
  for (int thread = 0; thread < Threads; thread++)
    for (int round = 0; round < Rounds; round++) {
      const int n = 200 * Length * (thread + 1), first = (Threads + thread) * Length;
      LOOP(reduction(+ : bins [first:Length]) nowait) bins[first + i % Length]++;
      count(bins, thread * Length, Length, n);
#pragma omp taskwait
    }
  for (int at = 0; at < 2 * Threads * Length; at++)
    CHECK(bins[at], 200 * Rounds * (at / Length % Threads + 1));
}

int main() {
  declaredForDevice(400);
  for (const int n : {0, 25, 1000}) {
    sums<unsigned long>(n, 3);
    ands<unsigned long>(n, ~5ul), ors<unsigned>(n, 5), xors<unsigned long>(n, 5);
    extrema<int>(n), extrema<unsigned long>(n);
  }
  lengths<int>(), lengths<double>(), lengths<short>();
  dataEnvironment<int>(), dataEnvironment<double>();
  several(4000, 7), several(4000, 3000);
  for (const int first : {1024, 1025, 3000})
    twoSections(4000, first, 1024), twoSections(4000, first, 1025);
  atOnce();
  CHECK(lastBin(2, 400), 102), CHECK(lastBin(2.0, 400), 102), CHECK(fromStockFile(400), 202);
  return verdict();
}
