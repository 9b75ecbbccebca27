// The threads of each team update a `teams reduction` array of more than 8 KiB atomically.
#include <cstdio>
int main() {
  static int bins[2100];
#pragma omp target teams num_teams(2) thread_limit(32) reduction(+ : bins)
#pragma omp distribute parallel for
  for (int i = 0; i < 640; i++) {
#pragma omp atomic
    bins[5]++;
  }
  std::printf("%s got %d, want 640\n", bins[5] == 640 ? "PASS" : "FAIL", bins[5]);
  return bins[5] != 640;
}
