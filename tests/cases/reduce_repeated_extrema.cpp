// A minimum or maximum that starts at the identity and is folded into several times, which OpenMPOpt gets wrong.
#include "parts/check.h"
#include <limits>

#pragma omp declare reduction(least:int : omp_out = omp_out < omp_in ? omp_out : omp_in)                               \
    initializer(omp_priv = std::numeric_limits<int>::max())
// A second name, so that each construct has a combiner to itself.
#pragma omp declare reduction(smallest:int : omp_out = omp_out < omp_in ? omp_out : omp_in)                            \
    initializer(omp_priv = std::numeric_limits<int>::max())

// The extremes are in neither the first round nor the last.
template <class T> T valueAt(int round) { return (round + 3) * 7 % 10 + 1; }

template <class T> void extrema(int rounds) {
  constexpr T highest = std::numeric_limits<T>::max(), lowest = std::numeric_limits<T>::lowest();
  T nested[2], sequential[2];
#pragma omp target parallel for map(from : nested)
  for (int once = 0; once < 1; once++) {
    T low = highest, high = lowest;
    for (int round = 0; round < rounds; round++) {
#pragma omp parallel for reduction(min : low) reduction(max : high)
      for (int i = 0; i < 1; i++) {
        const T value = valueAt<T>(round + i);
        low = value < low ? value : low, high = value > high ? value : high;
      }
    }
    nested[0] = low, nested[1] = high;
  }
#pragma omp target teams num_teams(1) map(from : sequential)
  {
    T low = highest, high = lowest;
    for (int round = 0; round < rounds; round++) {
#pragma omp parallel reduction(min : low) reduction(max : high)
      low = high = valueAt<T>(round);
    }
    sequential[0] = low, sequential[1] = high;
  }
  CHECK(nested[0], 1);
  CHECK(nested[1], 10);
  CHECK(sequential[0], 1);
  CHECK(sequential[1], 10);
}

int main() {
  const int rounds = 9 + checked;
  extrema<int>(rounds);
  extrema<unsigned long>(rounds);
  extrema<short>(rounds);
  extrema<double>(rounds);

  int own;
#pragma omp target parallel for map(from : own)
  for (int once = 0; once < 1; once++) {
    int low = std::numeric_limits<int>::max();
    for (int round = 0; round < rounds; round++) {
#pragma omp parallel reduction(least : low)
      low = valueAt<int>(round);
    }
    own = low;
  }
  CHECK(own, 1);
#pragma omp target teams num_teams(1) map(from : own)
  {
    int low = std::numeric_limits<int>::max();
    for (int round = 0; round < rounds; round++) {
#pragma omp parallel reduction(smallest : low)
      low = valueAt<int>(round);
    }
    own = low;
  }
  CHECK(own, 1);

  int lows[9];
#pragma omp target parallel for map(from : lows)
  for (int once = 0; once < 1; once++) {
    int low = std::numeric_limits<int>::max();
#pragma omp parallel for reduction(inscan, min : low)
    for (int round = 0; round < rounds; round++) {
      low = valueAt<int>(round);
#pragma omp scan inclusive(low)
      lows[round] = low;
    }
  }
  CHECK(lows[6], 2);
  CHECK(lows[8], 1);
  return verdict();
}
