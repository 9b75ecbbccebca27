// Operators whose identity is not zero, narrow types, a starting value, and an empty loop, in one clause list.
#include <complex>
#include <cstdio>
#include <initializer_list>

int main() {
  int bad = 0;
  for (int n : {0, 1, 31, 70001}) {
    bool all = true, any = false;
    signed char least = 100;
    short most = -100;
    unsigned mask = ~0u, parity = 5;
    double product = 3;
    std::complex<double> sum(10, 10);
#pragma omp target teams distribute parallel for reduction(&& : all) reduction(|| : any) reduction(min : least)        \
    reduction(max : most) reduction(& : mask) reduction(^ : parity) reduction(* : product) reduction(+ : sum)
    for (int i = 0; i < n; i++) {
      all = all && i >= 0;
      any = any || i == 30;
      if (7 + i % 50 < least)
        least = 7 + i % 50;
      if (-9 - i % 50 > most)
        most = -9 - i % 50;
      mask &= ~1u;
      parity ^= 2;
      product *= i == 30 ? 2 : 1;
      sum += std::complex<double>(1, -1);
    }
    bad += !(all && any == (n > 30) && least == (n ? 7 : 100) && most == (n ? -9 : -100) && mask == (n ? ~1u : ~0u) &&
             parity == (n % 2 ? 7u : 5u) && product == (n > 30 ? 6 : 3) && sum == std::complex<double>(10 + n, 10 - n));
  }
  std::printf("%s %d of 4 lengths wrong\n", bad ? "FAIL" : "PASS", bad);
  return bad != 0;
}
