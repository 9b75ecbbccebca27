// An array of bool is reduced with ||.
#include <cstdio>
int main() {
  bool seen[4] = {};
#pragma omp target teams distribute parallel for reduction(|| : seen)
  for (int i = 0; i < 100; i++)
    seen[i % 3] = true;
  const bool ok = seen[0] && seen[2] && !seen[3];
  std::printf("%s got %d %d %d, want 1 1 0\n", ok ? "PASS" : "FAIL", seen[0], seen[2], seen[3]);
  return !ok;
}
