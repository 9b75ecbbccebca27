// An initializer hands each thread a cell of its own, so it must run once in each thread and nowhere else.
#include <cstdio>
#include <omp.h>
#pragma omp begin declare target
long cells[1024];
struct Sum {
  long *cell;
};
Sum fresh() {
  long *cell = cells + omp_get_thread_num();
  *cell = 0;
  return {cell};
}
#pragma omp end declare target
#pragma omp declare reduction(+ : Sum : *omp_out.cell += *omp_in.cell) initializer(omp_priv = fresh())
int main() {
  long total = 0;
#pragma omp target map(total)
  {
    Sum sum{&total};
#pragma omp parallel for reduction(+ : sum) num_threads(32)
    for (int i = 0; i < 1000; i++)
      *sum.cell += i;
  }
  std::printf("%s got %ld, want 499500\n", total == 499500 ? "PASS" : "FAIL", total);
  return total != 499500;
}
