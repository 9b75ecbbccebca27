// schedule(static, 1) deals iterations round robin, so a thread's iterations are a constant step apart.
// Valid: OpenMP fixes that assignment and its order; the body uses only firstprivate state and is right for any team
// size.
#include <cstdio>
int main() {
  long sum = 0;
  int at = -1, step = 0;
#pragma omp target parallel for schedule(static, 1) firstprivate(at, step) reduction(+ : sum) map(sum)
  for (int i = 0; i < 20000; i++) {
    if (at >= 0 && step == 0)
      step = i - at;
    at = step ? at + step : i;
    sum += at;
  }
  std::printf("%s got %ld, want 199990000\n", sum == 199990000 ? "PASS" : "FAIL", sum);
  return sum != 199990000;
}
