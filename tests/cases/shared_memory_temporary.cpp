// One kernel of the file uses dynamic shared memory. Another hands its regions a temporary.
#include "parts/check.h"
#include <omp.h>
struct Weights {
  long v[16];
};
static long dot(const Weights &w) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 160; i++)
    sum += w.v[i % 16];
  return sum;
}
int main() {
  int echo = 0;
#pragma omp target map(echo) ompx_dyn_cgroup_mem(4)
  echo = llvm_omp_target_dynamic_shared_alloc() != nullptr;
  long out[4];
#pragma omp target teams distribute num_teams(4) map(out)
  for (int row = 0; row < 4; row++)
    out[row] = dot(Weights{{row, 1}});
  for (int row = 0; row < 4; row++)
    CHECK(out[row], 10 * (row + 1));
  return verdict();
}
