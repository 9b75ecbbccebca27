// The same reduction kernel in flight several times at once: launches must not share scratch memory.
#include <cstdio>

long count(long n) {
  long total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (long i = 0; i < n; i++)
    total += 1;
  return total;
}

int main() {
  int bad = 0;
#pragma omp parallel for num_threads(8) reduction(+ : bad)
  for (int call = 0; call < 400; call++) {
    const long n = 4 + call * 997L;
    bad += count(n) != n;
  }
  std::printf("%s %d of 400 calls wrong\n", bad ? "FAIL" : "PASS", bad);
  return bad != 0;
}
