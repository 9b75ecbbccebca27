// A reduction in a parallel region nested inside a reducing loop.
#include <cstdio>

int main() {
  const long n = 65536;
  long total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (long i = 0; i < n; i++) {
    long inner = 0;
#pragma omp parallel for reduction(+ : inner)
    for (int j = 0; j < 4; j++)
      inner += i + j;
    total += inner;
  }
  const long want = 2 * n * (n - 1) + 6 * n;
  std::printf("%s got %ld, want %ld\n", total == want ? "PASS" : "FAIL", total, want);
  return total != want;
}
