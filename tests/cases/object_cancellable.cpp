// A loop that could be cancelled, but is not, reduces a plain structure several times.
#include "parts/check.h"
struct Total {
  long value;
};
#pragma omp declare reduction(+ : Total : omp_out.value += omp_in.value)
int main(int argc, char **) {
  Total total{};
#pragma omp target parallel map(total)
  for (int round = 0; round < 3; round++) {
#pragma omp for reduction(+ : total)
    for (int i = 0; i < 1000; i++) {
      total.value += 1;
#pragma omp cancel for if (argc > 5)
    }
  }
  CHECK(total.value, 3000);
  return verdict();
}
