// An update through a pointer to one of two reduced arrays must not become an atomic on the array that stays on the
// stack. Valid: both arrays are the thread's own private copies, so there is no race.
#include <cstdio>
int main() {
  int signal[16] = {}, background[16] = {};
#pragma omp target teams distribute parallel for reduction(+ : signal, background)
  for (int i = 0; i < 3200; i++) {
    int *bins = i % 32 < 16 ? signal : background;
    bins[i % 16]++;
  }
  bool ok = signal[3] == 100 && background[4] == 100;
  std::printf("%s %d %d, want 100 100\n", ok ? "PASS" : "FAIL", signal[3], background[4]);
  return !ok;
}
