// A reduction declared for a base class must run its initializer also when that base is not the object's first.
// Valid: OpenMP looks a reduction up in the base classes of a list item's type, and the initializer gives the identity.
// warpfold-check: flags -Wno-openmp-mapping
#include <climits>
#include <cstdio>
struct Label {
  long id;
};
struct Low {
  int value;
  ~Low() { value = -1; }
};
struct Labelled : Label, Low {};
#pragma omp declare reduction(low:Low : omp_out.value = omp_in.value < omp_out.value ? omp_in.value : omp_out.value)   \
    initializer(omp_priv = Low{INT_MAX})
int main() {
  Labelled least;
  least.value = INT_MAX;
#pragma omp target parallel for reduction(low : least) map(least)
  for (int i = 0; i < 500; i++)
    if (i + 7 < least.value)
      least.value = i + 7;
  std::printf("%s got %d, want 7\n", least.value == 7 ? "PASS" : "FAIL", least.value);
  return least.value != 7;
}
