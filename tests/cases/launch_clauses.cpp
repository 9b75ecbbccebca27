// Clauses that decide where and when a reduction runs, and launches from many host threads.
#include <cstdio>
#include <omp.h>
#include <thread>
#include <vector>

constexpr int n = 200, total = n * (n - 1) / 2;
int failures = 0;
void expect(const char *what, long got, long wanted) {
  if (got != wanted) {
    std::printf("%s: %ld, expected %ld\n", what, got, wanted);
    failures++;
  }
}

// The sum, plus n if it ran on the host.
long sum(long s, bool offload, int device) {
#pragma omp target teams distribute parallel for reduction(+ : s) if (target : offload) device(device)
  for (int i = 0; i < n; i++)
    s += i + omp_is_initial_device();
  return s;
}

int main() {
  // More threads than there are pinned slots, racing to the program's first launch.
  std::vector<long> sums(80);
  std::vector<std::thread> threads;
  for (int t = 0; t < 80; t++)
    threads.emplace_back([&sums, t] { sums[t] = sum(1000L * t, true, 0); });
  for (auto &thread : threads)
    thread.join();
  for (int t = 0; t < 80; t++)
    expect("host thread", sums[t], 1000L * t + total);

  expect("if(false)", sum(1, false, 0), 1 + total + n);
  expect("device(host)", sum(2, true, omp_get_initial_device()), 2 + total + n);
  omp_set_default_device(omp_get_initial_device());
  long s = 3;
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += omp_is_initial_device();
  expect("default device is the host", s, 3 + n);
  omp_set_default_device(0);

  s = 4;
#pragma omp target teams distribute parallel for reduction(+ : s) nowait depend(inout : s)
  for (int i = 0; i < n; i++)
    s += i;
#pragma omp target teams distribute parallel for reduction(+ : s) nowait depend(inout : s)
  for (int i = 0; i < n; i++)
    s += i;
#pragma omp target teams distribute parallel for reduction(+ : s) depend(inout : s)
  for (int i = 0; i < n; i++)
    s += i;
  expect("nowait and depend", s, 4 + 3 * total);

  for (int trips : {-5, 0, 1, 127, 129, 2049}) {
    s = 6;
#pragma omp target teams distribute parallel for reduction(+ : s)
    for (int i = 0; i < trips; i++)
      s += 1;
    expect("trip count", s, 6 + (trips > 0 ? trips : 0));
  }

  std::puts(failures ? "FAIL" : "PASS");
  return failures != 0;
}
