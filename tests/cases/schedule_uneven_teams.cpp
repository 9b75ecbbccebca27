// The teams of one loop have different numbers of threads.
#include "parts/check.h"
#include <omp.h>
struct Shape {
  int threads = omp_get_team_num() % 2 ? 32 : 64;
};
int main() {
  Shape shape;
  long sum = 0;
#pragma omp target teams num_teams(4) thread_limit(64) private(shape) reduction(+ : sum)
#pragma omp distribute parallel for num_threads(shape.threads) reduction(+ : sum)
  for (int i = 0; i < 1000; i++)
    sum += i;
  CHECK(sum, 499500);
  return verdict();
}
