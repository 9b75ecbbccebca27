// Without optimisation the linker charges a kernel for all regions of its file. One that fills shared memory launches.
#include "parts/check.h"
#include <omp.h>

// Stock clang's runtime leaves a little more than this.
enum { dynamicBytes = 46752 };

template <int Threads> int raggedSum(int a) {
  int sum = 0, b = a + 1, c = b + 1, d = c + 1, e = d + 1, f = e + 1, g = f + 1, h = g + 1;
#pragma omp target teams num_teams(1) thread_limit(64) map(sum)
#pragma omp distribute
  for (int row = 0; row < 1; row++)
#pragma omp parallel num_threads(Threads)
    if (omp_get_thread_num() == Threads - 1)
      sum = a + b + c + d + e + f + g + h;
  return sum;
}

int main(int one, char **) {
  CHECK(raggedSum<3>(one) + raggedSum<5>(one) + raggedSum<7>(one) + raggedSum<9>(one) + raggedSum<11>(one), 5 * 36);

  int total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total) num_teams(2) thread_limit(32)                    \
    ompx_dyn_cgroup_mem(dynamicBytes)
  for (int i = 0; i < 100; i++) {
    auto *end = static_cast<volatile int *>(llvm_omp_target_dynamic_shared_alloc()) + dynamicBytes / sizeof(int);
    end[-1 - i] = i;
    total += end[-1 - i];
  }
  CHECK(total, 4950);
  return verdict();
}
