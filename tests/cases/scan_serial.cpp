// Scans over arrays, and the host version of each scan, give what a serial loop does.
#include "parts/check.h"
#include <initializer_list>

#pragma omp begin declare target
// Appends digits, so the order of its operands shows.
struct Digits {
  long value = 0, scale = 1;
};
int one() { return 1; }
struct Anchored {
  long value, *self = &value;
  Anchored(int start = one()) : value(start - 1) {}
  Anchored &operator=(const Anchored &other) { return value = *other.self, *this; }
};
#pragma omp end declare target
#pragma omp declare reduction(then                                                                                     \
:Digits : omp_out = {omp_out.value * omp_in.scale + omp_in.value, omp_out.scale * omp_in.scale})
#pragma omp declare reduction(+ : Anchored : omp_out.value += *omp_in.self)

struct Counter {
  int kept = 100;
  void rank(int *out, int n) {
#pragma omp target map(out[0 : n], this[0 : 1]) if (n % 2)
#pragma omp parallel for reduction(inscan, + : kept)
    for (int i = 0; i < n; i++) {
      out[i] = kept;
#pragma omp scan exclusive(kept)
      kept += 2;
    }
  }
};

template <class T> void run(bool offload, int n) {
  int count[2] = {10, 20}, grid[3][2] = {}, out[40] = {}, last = -1, step = 3;
#pragma omp target map(count, out, last) if (offload)
#pragma omp parallel for reduction(inscan, + : count) firstprivate(step) lastprivate(last)
  for (int i = 0; i < n; i++) {
    count[i % 2] += step;
#pragma omp scan inclusive(count)
    out[i] = count[i % 2], last = i;
  }
  for (int i = 0; i < n; i++)
    CHECK(out[i], 10 + 10 * (i % 2) + 3 * (i / 2 + 1));
  CHECK(count[0] + count[1], 30 + 3 * n);
  CHECK(last, n - 1);

#pragma omp target parallel map(grid, out) if (target : offload)
#pragma omp for reduction(inscan, + : grid[1 : 2][0 : 2])
  for (unsigned i = 2 * n; i > 0; i -= 2) {
    out[n - i / 2] = grid[2][1];
#pragma omp scan exclusive(grid[1 : 2][0 : 2])
    grid[2][1] += 5;
  }
  for (int i = 0; i < n; i++)
    CHECK(out[i], 5 * i);
  CHECK(grid[2][1], 5 * n);

  int tail[3] = {};
#pragma omp target map(tail, out) if (offload)
#pragma omp parallel for reduction(inscan, + : tail[1 : ])
  for (int i = 0; i < n; i++) {
    tail[2] += 2;
#pragma omp scan inclusive(tail[1 : ])
    out[i] = tail[2];
  }
  CHECK(tail[2], 2 * n);

  Digits number{9, 10}, pair[2];
  T digits[] = {1, 2, 3, 4}, seen = 0;
#pragma omp target map(number, pair, digits, seen) if (offload)
  {
#pragma omp parallel for reduction(inscan, then : number)
    for (T &digit : digits) {
      number = {digit, 10};
#pragma omp scan inclusive(number)
      digit = number.value;
    }
#pragma omp parallel for reduction(inscan, then : pair)
    for (int i = 1; i < 4; i++) {
      if (i == 3)
        seen = pair[1].value;
#pragma omp scan exclusive(pair)
      pair[1] = {i, 10};
    }
  }
  CHECK(digits[2], 9123);
  CHECK(number.value, 91234);
  CHECK(seen, 12);

#pragma omp target map(out) if (offload)
  {
    Anchored sum(6);
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 8; i++) {
      sum.value++;
#pragma omp scan inclusive(sum)
      out[i] = *sum.self;
    }
  }
  CHECK(out[7], 13);
}

int main() {
  for (int n : {0, 1, 40})
    for (bool offload : {true, false})
      run<long>(offload, n);
  for (int n : {5, 6}) {
    Counter counter;
    int out[6];
    counter.rank(out, n);
    CHECK(out[4], 108);
    CHECK(counter.kept, 100 + 2 * n);
  }
  return verdict();
}
