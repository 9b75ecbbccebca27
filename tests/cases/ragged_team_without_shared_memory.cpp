// A team that is not whole warps has its size even where the program's dynamic share leaves no shared memory.
#include "parts/check.h"
#include <omp.h>

constexpr int Rows = 6;

#pragma omp begin declare target
[[gnu::noinline]] void advance(int *value) { ++*value; }
#pragma omp end declare target

int main(int one, char **) {
  int sizes[Rows], sums[Rows];
  int a = one, b = a + 1, c = b + 1, d = c + 1, e = d + 1, f = e + 1, g = f + 1, h = g + 1, i = h + 1, j = i + 1,
      k = j + 1, l = k + 1;
#pragma omp target teams distribute num_teams(2) thread_limit(64) map(from : sizes, sums) ompx_dyn_cgroup_mem(32768)
  for (int row = 0; row < Rows; row++) {
    *static_cast<int *>(llvm_omp_target_dynamic_shared_alloc()) = row;
    sums[row] = 0;
    // This call keeps the kernel generic.
    advance(sums + row);
#pragma omp parallel num_threads(8)
    if (omp_get_thread_num() == omp_get_num_threads() - 1) {
      sizes[row] = omp_get_num_threads();
      sums[row] += a + b + c + d + e + f + g + h + i + j + k + l;
    }
  }
  for (int row = 0; row < Rows; row++)
    CHECK(sizes[row], 8), CHECK(sums[row], 79);
  return verdict();
}
