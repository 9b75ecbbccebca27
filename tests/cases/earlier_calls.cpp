// A function compares what it is given with what an earlier call has stored. Stock OpenMPOpt takes the two for one.
// warpfold-check: source parts/earlier_calls.cpp
#include "parts/check.h"
#include <climits>

#pragma omp declare target
void raiseElsewhere(long *most, const long *next);
#pragma omp end declare target

static void raise(long *most, const long *all, int at) {
  const long x = all[at];
  *most = *most > x ? +*most : +x;
}

[[gnu::noinline]] static void lower(signed char &least, const long *next) {
  const signed char x = *next;
  if (x <= least)
    least = x;
}

[[gnu::noinline]] static long highest(const long *next) {
  static long most = LONG_MIN;
  if (const long x = *next; x >= most)
    most = x;
  return most;
}

struct Differences {
  double last;
  double next(const long *at, bool isFirst) {
    const double x = *at, step = isFirst ? 0 : x - last;
    last = x;
    return step * step;
  }
};

static int addWithCarry(unsigned &sum, const long *next) {
  const unsigned old = sum, now = old + unsigned(*next << 28);
  sum = now;
  return now < old;
}

int main() {
  const long data[8] = {5, 3, 9, 1, 7, 8, 6, 4};
  long got[7];
#pragma omp target teams distribute parallel for map(to : data) map(from : got)
  for (int once = 0; once < 1; once++) {
    long most = LONG_MIN, other = LONG_MIN, captured = LONG_MIN, squares = 0, carries = 0;
    signed char least = SCHAR_MAX;
    unsigned sum = 0;
    Differences differences;
    const auto keep = [&](const long *next) {
      if (const long x = *next; x >= captured)
        captured = x;
    };
    for (int i = 0; i < 8; i++) {
      raise(&most, data, i), raiseElsewhere(&other, data + i), lower(least, data + i), keep(data + i);
      got[6] = highest(data + i);
      squares += differences.next(data + i, i == 0), carries += addWithCarry(sum, data + i);
    }
    got[0] = most, got[1] = other, got[2] = captured, got[3] = least, got[4] = squares, got[5] = carries;
  }
  CHECK(got[0], 9), CHECK(got[1], 9), CHECK(got[2], 9), CHECK(got[3], 1), CHECK(got[4], 149), CHECK(got[5], 2);
  CHECK(got[6], 9);
  return verdict();
}
