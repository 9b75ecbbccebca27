// Ordinary sequential code for which stock OpenMPOpt forwards the wrong store to a load, or drops one that is needed.
#include "parts/check.h"

struct Counter {
  long count;
  void add(long step) { count += step; }
};

// It overlooks a callee's store if the load lies between the first store and the call.
static long readBeforeCall(long rounds) {
  Counter counter;
  counter.count = 0;
  long digits = 0;
  for (long round = 0;; round++) {
    digits = digits * 10 + counter.count;
    if (round >= rounds)
      return digits;
    counter.add(1);
  }
}

struct Pair {
  Counter low, high;
};

static long countOf(const Counter *counter) { return counter->count; }

// It takes one member for the other, in one of the two orders.
template <bool HighFirst> static long twoMembers(long k) {
  Pair pair;
  pair.low.count = 1, pair.high.count = k;
  const long first = countOf(HighFirst ? &pair.high : &pair.low);
  return first + countOf(HighFirst ? &pair.low : &pair.high);
}

int main() {
  constexpr long count = 5, digits[count] = {0, 1, 12, 123, 1234};
  long got[count][3];
#pragma omp target teams distribute parallel for map(from : got)
  for (long k = 0; k < count; k++)
    got[k][0] = readBeforeCall(k), got[k][1] = twoMembers<true>(k), got[k][2] = twoMembers<false>(k);
  for (long k = 0; k < count; k++)
    CHECK(got[k][0], digits[k]), CHECK(got[k][1], k + 1), CHECK(got[k][2], k + 1);
  return verdict();
}
