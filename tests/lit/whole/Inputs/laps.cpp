// A large record has short rings, and a body with a loop small tiles. So this scan laps both rings.
#include <cstdio>
#include <cstring>
#include <vector>

struct Sums {
  unsigned count;
  float inexact, unused[30];
};
#pragma omp declare reduction(+ : Sums : omp_out.count += omp_in.count, omp_out.inexact += omp_in.inexact) \
    initializer(omp_priv = Sums{})

int main() {
  constexpr int N = 200000;
  std::vector<unsigned> digests(N);
  unsigned *out = digests.data(), wrong = 0, digest = 0;
  Sums sums = {};
#pragma omp target map(out[ : N], sums, wrong)
#pragma omp parallel for reduction(inscan, + : sums)
  for (int i = 0; i < N; i++) {
    sums.count++;
    for (int k = 0; k <= i % 2; k++)
      sums.inexact += 1.0f / (1 + i % 977);
#pragma omp scan inclusive(sums)
    std::memcpy(&out[i], &sums.inexact, sizeof(float));
    if (sums.count != i + 1)
      wrong = 1;
  }
  for (const unsigned bits : digests)
    digest = digest * 31 + bits;
  std::printf("%u wrong, digest %x\n", wrong + (sums.count != N), digest);
}
