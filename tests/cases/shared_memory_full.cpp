// Kernels that fill shared memory themselves still launch: slots, objects and shared arrays then use global memory.
#include "parts/check.h"
#include "parts/tracked.h"
#include <omp.h>

enum { dynamicBytes = 45000, n = 1000, teams = 3 };

using T = Tracked<4>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))
struct Wide {
  long part[40];
};
#pragma omp declare reduction(+ : Wide : omp_out.part[39] += omp_in.part[39])

// Passes a value through the last bytes of the launch's dynamic shared memory.
inline int throughShared(int value) {
  auto *end = static_cast<volatile int *>(llvm_omp_target_dynamic_shared_alloc()) + dynamicBytes / sizeof(int);
  end[-1 - omp_get_thread_num()] = value;
  return end[-1 - omp_get_thread_num()];
}

int main() {
  int bins[1000] = {};
#pragma omp target teams distribute parallel for reduction(+ : bins) num_teams(teams) ompx_dyn_cgroup_mem(dynamicBytes)
  for (int i = 0; i < 2 * n; i++)
    bins[throughShared(i) % 1000]++;
  CHECK(bins[999], 2);

  T object;
  Wide wide{};
#pragma omp target teams distribute parallel for reduction(+ : object) num_teams(teams)                                \
    ompx_dyn_cgroup_mem(dynamicBytes)
  for (int i = 0; i < n; i++)
    object.value[3] += throughShared(i);
#pragma omp target teams distribute parallel for reduction(+ : wide) num_teams(teams) ompx_dyn_cgroup_mem(dynamicBytes)
  for (int i = 0; i < n; i++)
    wide.part[39] += throughShared(i);
  CHECK(object.value[3], n * (n - 1) / 2);
  CHECK(wide.part[39], n * (n - 1) / 2);

  // The team's threads update its copy directly.
  long marks[600] = {};
#pragma omp target teams reduction(+ : marks) num_teams(teams) ompx_dyn_cgroup_mem(dynamicBytes)
#pragma omp parallel for
  for (int i = 0; i < 600; i++)
    marks[i] += throughShared(i);
  CHECK(marks[599], teams * 599);

  // Variables that clang leaves to each thread, or on the main thread's stack, although the whole team needs them.
  Wide last{}, given{};
  long sum = 0, rows[teams];
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last) map(last) num_teams(teams)       \
    ompx_dyn_cgroup_mem(dynamicBytes)
  for (int i = 0; i < n; i++)
    sum += last.part[39] = throughShared(i);
  CHECK(last.part[39], n - 1);
  given.part[39] = 2;
#pragma omp target teams distribute firstprivate(given) map(from : rows) ompx_dyn_cgroup_mem(dynamicBytes)
  for (int row = 0; row < teams; row++) {
    long own = 0;
    given.part[0] = row;
#pragma omp parallel for reduction(+ : own)
    for (int i = 0; i < n; i++)
      own += given.part[0] + given.part[39] * throughShared(i);
    rows[row] = own;
  }
  CHECK(rows[2], 2 * n + 2 * sum);

  long prefix[teams][n];
#pragma omp target teams distribute map(from : prefix) ompx_dyn_cgroup_mem(dynamicBytes)
  for (int row = 0; row < teams; row++) {
    long running = row;
#pragma omp parallel for reduction(inscan, + : running)
    for (int i = 0; i < n; i++) {
      running += throughShared(i);
#pragma omp scan inclusive(running)
      prefix[row][i] = running;
    }
  }
  CHECK(prefix[2][n - 1], 2 + n * (n - 1) / 2);
  CHECK(trackedProblems(), 0);
  return verdict();
}
