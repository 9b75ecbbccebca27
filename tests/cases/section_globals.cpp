// Parts of global variables, in a combined directive and in device functions.
#include "parts/check.h"

long mapped[12];
int length = 4;

#pragma omp begin declare target
int counts[6];
double *weights;

void count(int n) {
#pragma omp parallel for reduction(+ : counts, weights[1 : n])
  for (int i = 0; i < 600; i++) {
    volatile int &bin = counts[i % 6];
    bin = bin + 1;
    weights[1 + i % n] += 0.5;
  }
#pragma omp parallel reduction(+ : counts[2 : 2])
  {
#pragma omp for reduction(+ : counts[3])
    for (int i = 0; i < 600; i++)
      counts[3]++;
  }
}
#pragma omp end declare target

int main(int argc, char **) {
#pragma omp target teams distribute parallel for map(mapped) reduction(+ : mapped[2 : 8]) num_teams(2)
  for (int i = 0; i < 800; i++)
    mapped[2 + i % 8]++;
#pragma omp target teams distribute parallel for map(mapped) reduction(+ : mapped[8 : length]) num_teams(2)
  for (int i = 0; i < 800; i++)
    mapped[8 + i % 4]++;
  CHECK(mapped[1], 0);
  CHECK(mapped[9], 300);
  CHECK(mapped[11], 200);

  static int kept[30];
  auto &alias = kept;
#pragma omp target teams distribute parallel for reduction(+ : alias[0 : argc + 19]) num_teams(2)
  for (int i = 0; i < 20; i++)
    alias[i]++;
  CHECK(kept[19], 1);

  double local[4] = {};
  int got[2];
#pragma omp target map(local) map(from : got)
  {
    weights = local;
    count(argc + 2);
    got[0] = counts[0], got[1] = counts[3];
  }
  CHECK(got[0], 100);
  CHECK(got[1], 700);
  CHECK(local[0], 0);
  CHECK(local[3], 100);
  return verdict();
}
