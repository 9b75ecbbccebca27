// `teams loop` runs every iteration also where `target` is a directive of its own.
#include "parts/check.h"

long twice(long value) { return 2 * value; }

int main(int argc, char **) {
  long sum = 0, bins[4] = {};
  int visits[20][30] = {};
#pragma omp target map(sum)
#pragma omp teams loop reduction(+ : sum)
  for (int i = 0; i < 400; i++)
    sum += i;
  CHECK(sum, 79800);

#pragma omp target map(sum)
  {
#pragma omp teams loop num_teams(3) reduction(+ : sum)
    for (int i = 0; i < 400; i++)
      sum += twice(i);
  }
  CHECK(sum, 3 * 79800);

#pragma omp target map(bins)
  {
#pragma omp teams loop num_teams(2) thread_limit(64) collapse(2) reduction(+ : bins[0 : argc + 2])
    for (int i = 0; i < 20; i++)
      for (int j = 0; j < 30; j++)
        bins[j % 3] += i;
  }
  CHECK(bins[2], 1900);

#pragma omp target map(sum)
#pragma omp teams loop num_teams(2) reduction(+ : sum)
  for (int i = 0; i < 20; i++)
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < 30; j++)
      sum++;
  CHECK(sum, 3 * 79800 + 600);

#pragma omp target
#pragma omp teams loop collapse(2)
  for (int i = 0; i < 20; i++)
    for (int j = 0; j < 30; j++)
      visits[i][j]++;
  int wrong = 0;
  for (int cell = 0; cell < 600; cell++)
    wrong += visits[cell / 30][cell % 30] != 1;
  CHECK(wrong, 0);
  return verdict();
}
