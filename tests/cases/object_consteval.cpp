// A consteval default constructor leaves no call in the IR. The private copies must still start at its value.
// warpfold-check: flags -std=c++20 -Wno-openmp-mapping
#include <climits>
#include <cstdio>
struct Low {
  int value;
  consteval Low() : value(INT_MAX) {}
  constexpr ~Low() { value = -1; }
};
#pragma omp declare reduction(low:Low : omp_out.value = omp_in.value < omp_out.value ? omp_in.value : omp_out.value)
int main() {
  Low least;
#pragma omp target parallel for reduction(low : least) map(least)
  for (int i = 0; i < 500; i++)
    if (i + 7 < least.value)
      least.value = i + 7;
  std::printf("%s got %d, want 7\n", least.value == 7 ? "PASS" : "FAIL", least.value);
  return least.value != 7;
}
