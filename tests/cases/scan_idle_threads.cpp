// A scan with fewer iterations than threads only ever assigns from objects that were constructed.
#include "parts/check.h"
int strangers;
#pragma omp declare target(strangers)
struct Count {
  int value = 0, mark = 77;
  Count &operator=(const Count &other) {
    if (other.mark != 77)
      strangers = 1;
    value = other.value, mark = other.mark;
    return *this;
  }
};
#pragma omp declare reduction(+ : Count : omp_out.value += omp_in.value) initializer(omp_priv = Count())
enum { n = 10 };
int out[n];
int main() {
#pragma omp target teams distribute map(out)
  for (int row = 0; row < 1; row++) {
    Count seen;
#pragma omp parallel for reduction(inscan, + : seen)
    for (int i = 0; i < n; i++) {
      out[i] = seen.value;
#pragma omp scan exclusive(seen)
      seen.value += 1;
    }
  }
#pragma omp target update from(strangers)
  for (int i = 0; i < n; i++)
    CHECK(out[i], i);
  CHECK(strangers, 0);
  return verdict();
}
