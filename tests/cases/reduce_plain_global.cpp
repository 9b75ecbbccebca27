// A device function reduces a `declare target` structure that has no initializer clause.
#include <cstdio>
#pragma omp begin declare target
struct Plain {
  long value;
};
#pragma omp declare reduction(+ : Plain : omp_out.value += omp_in.value)
Plain total;
void add_up() {
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < 1000; i++) {
    volatile long *at = &total.value;
    *at = *at + i;
  }
}
#pragma omp end declare target
int main() {
  long got = 0;
#pragma omp target map(from : got)
  {
    total.value = 0;
    add_up();
    got = total.value;
  }
  std::printf("%s got %ld, want 499500\n", got == 499500 ? "PASS" : "FAIL", got);
  return got != 499500;
}
