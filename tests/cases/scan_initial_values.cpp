// A scan's running totals start exactly as its private copies do, however those are initialised.
// warpfold-check: flags -std=c++20
#include "parts/check.h"

// Assignment keeps the target's own limit, so a total that was not constructed loses every value.
struct Capped {
  int value, limit;
  constexpr Capped() : value(0), limit(1 << 30) {}
  constexpr Capped(int limit) : value(0), limit(limit) {}
  Capped(const Capped &) = default;
  constexpr Capped &operator=(const Capped &other) {
    value = other.value < limit ? other.value : limit;
    return *this;
  }
  constexpr ~Capped() { limit = 0; }
};
struct Label {
  long id = 0;
};
struct Labelled : Label, Capped {};
#pragma omp declare reduction(plain:Capped : omp_out.value += omp_in.value)
#pragma omp declare reduction(based:Capped : omp_out.value += omp_in.value) initializer(omp_priv(omp_orig.limit))

int main() {
  enum { n = 300 };
  int plain[n], based[n];
#pragma omp target map(from : plain, based)
  {
    Capped first;
    Labelled second;
#pragma omp parallel for reduction(inscan, plain : first) reduction(inscan, based : second)
    for (int i = 0; i < n; i++) {
      first.value += i, second.value += 2;
#pragma omp scan inclusive(first, second)
      plain[i] = first.value, based[i] = second.value;
    }
  }
  for (int i = 0; i < n; i++) {
    CHECK(plain[i], i * (i + 1) / 2);
    CHECK(based[i], 2 * i + 2);
  }
  return verdict();
}
