// Scans long enough to be batched, beside other clauses and with less usual loops and bodies.
#include "parts/check.h"
#include <algorithm>
#include <omp.h>

enum { n = 1500 };
long out[n];
static void expect(long first, long step) {
  for (int i = 0; i < n; i++)
    CHECK(out[i], first + i * step), out[i] = -1;
}

struct Walker {
  long total = 0;
  void run(long *to) {
#pragma omp parallel for reduction(inscan, + : total)
    for (long *at = to; at != to + n; ++at) {
      total += 2;
#pragma omp scan inclusive(total)
      *at = total;
    }
  }
};

int main() {
  long last = 0, index = 0;
#pragma omp target teams distribute map(out, last, index)
  for (int row = 0; row < 1; row++) {
    long sum = 0, mine = 0;
    int i;
#pragma omp parallel for reduction(inscan, + : sum) lastprivate(mine, i)
    for (i = 0; i < n; i++) {
      sum += 1;
#pragma omp scan inclusive(sum)
      out[i] = mine = sum;
    }
    last = mine, index = i;
  }
  expect(1, 1), CHECK(last, n), CHECK(index, n);

#pragma omp target teams distribute map(out, last)
  for (int row = 0; row < 1; row++) {
    long sum = 0, mine = 0;
#pragma omp parallel for simd reduction(inscan, + : sum) lastprivate(mine)
    for (short i = 3 * n; i > 0; i -= 3) {
      out[n - i / 3] = sum;
#pragma omp scan exclusive(sum)
      mine = i, sum += 1;
    }
    last = mine;
  }
  expect(0, 1), CHECK(last, 3);

#pragma omp target teams distribute map(out)
  for (int row = 0; row < 1; row++)
    Walker().run(out);
  expect(2, 2);

#pragma omp target teams distribute map(out)
  for (int row = 0; row < 1; row++) {
    long sum = 0, scratch[2];
    int most = 0;
#pragma omp parallel for reduction(inscan, + : sum) reduction(inscan, max : most) private(scratch)
    for (int i = 0; i < n; i++) {
      {
        const auto add = [&](long amount) { sum += amount; };
        switch (i % 3) {
        case 0:
          add(1);
          break;
        default: {
          long one = 1;
          add(std::min(one, 5L));
        }
        }
        most = std::max(most, i);
      }
#pragma omp scan inclusive(sum, most)
      scratch[i % 2] = sum;
      out[i] = scratch[i % 2] + most;
    }
  }
  expect(1, 2);

#pragma omp target teams distribute map(out)
  for (int row = 0; row < 1; row++) {
    long sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (unsigned long i = 0; i < n; i++) {
      long inner = 0;
#pragma omp parallel for reduction(+ : inner)
      for (int k = 0; k < 3; k++)
        inner += k;
      sum += inner;
#pragma omp scan inclusive(sum)
      out[i] = sum;
    }
  }
  expect(3, 3);

  // The scan and the reduction after it use the same slots.
  long run = 0, sum = 0;
#pragma omp target parallel map(out, run, sum)
  {
#pragma omp for reduction(inscan, + : run) nowait
    for (int i = 0; i < n; i++) {
      run += 1;
#pragma omp scan inclusive(run)
      out[i] = run;
    }
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < n; i++)
      sum += 1000;
  }
  expect(1, 1), CHECK(run, n), CHECK(sum, 1000 * n);
  return verdict();
}
