// A taskloop reduces members, on the device and in the host version.
#include "parts/check.h"

struct Tally {
  long sum = 1, top = 0, fixed[3] = {}, *bins;
  int length = 5;

  void run(bool onDevice) {
#pragma omp target if (onDevice) map(this[ : 1], bins[ : length])
#pragma omp parallel num_threads(4)
    {
#pragma omp single
#pragma omp taskloop reduction(+ : sum, bins[ : 5]) reduction(max : top)
      for (int i = 0; i < 100; i++)
        sum += i, bins[i % length]++, top = i > top ? i : top;
#pragma omp master taskloop reduction(+ : fixed)
      for (int i = 0; i < 99; i++)
        fixed[i % 3]++;
    }
  }
};

int main() {
  for (int onDevice = 0; onDevice < 2; onDevice++) {
    long bins[5] = {};
    Tally tally;
    tally.bins = bins;
    tally.run(onDevice);
    CHECK(tally.sum, 4951);
    CHECK(tally.top, 99);
    CHECK(tally.fixed[2], 33);
    CHECK(bins[4], 20);
  }
  return verdict();
}
