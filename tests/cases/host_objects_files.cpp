// The class of a host-built object, its methods, the code that builds it and the kernel are in different files.
// warpfold-check: source parts/laws.cpp
// warpfold-check: source parts/law_makers.cpp
// warpfold-check: stock-source parts/law_stock.cpp
#include "parts/check.h"
#include "parts/laws.h"

// Another file has a class of this name.
#pragma omp begin declare target
namespace {
struct Private : Law {
  long of(int x) const override { return 4 * x; }
};
} // namespace
#pragma omp end declare target

static void expect(const Law *law, long want) {
  long once = 0, twice = 0;
#pragma omp target teams distribute parallel for reduction(+ : once, twice)
  for (int i = 0; i < 10; i++)
    once += law->of(i), twice += law->twice(i);
  CHECK(once, want), CHECK(twice, 2 * want);
  int destroyed = 0;
#pragma omp target map(once, destroyed)
  once = law->take(Owner(5, &destroyed));
  CHECK(once, 5), CHECK(destroyed, 5);
}

int main() {
  expect(mapped_shifted(), 55), expect(mapped_inline(), 10090), expect(mapped_private(), 135);
  expect(mapped_by_stock(), 225);
  Private own;
#pragma omp target data map(to : own)
  expect(&own, 180);
  return verdict();
}
