// OpenMP 5.2 11.5.3: schedule(static) gives each thread at most one chunk of consecutive iterations. So a thread's
// running value of the reduction variable either restarts or continues from the iteration before: the first pass of a
// two-pass prefix sum.
#include <cstdio>
#include <vector>
int main() {
  const int n = 4096;
  std::vector<long> v(n);
  long *partial = v.data(), sum = 0;
#pragma omp target parallel for schedule(static) reduction(+ : sum) map(from : partial[0 : n])
  for (int i = 0; i < n; i++) {
    sum += 1;
    partial[i] = sum;
  }
  int wrong = 0;
  for (int i = 1; i < n; i++)
    wrong += partial[i] != 1 && partial[i] != partial[i - 1] + 1;
  printf("%s %d of %d iterations did not follow their predecessor\n", wrong ? "FAIL" : "PASS", wrong, n);
  return wrong != 0;
}
