// All threads of this region need their copies at once, and the program says so when there is no room.
// warpfold-check: expect-failure
// warpfold-check: expect-output "needs 64 private copies of 4000000 bytes at once"
#include <vector>

int main(int argc, char **) {
  const int n = 500000 * argc;
  std::vector<double> all(n);
  double *sums = all.data();
#pragma omp target parallel num_threads(64) map(sums[0 : n]) reduction(+ : sums[0 : n])
  sums[n - 1]++;
}
