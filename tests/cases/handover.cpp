// `copyprivate` reaches every thread, and an iteration of an `ordered(N)` nest waits for those that it names.
#include "parts/check.h"
#include <initializer_list>
#include <omp.h>

struct Odd {
  char text[11];
};

static long agree(int seed) {
  double scale = 0;
  Odd odd = {};
#pragma omp single copyprivate(scale, odd)
  scale = seed, odd.text[10] = 3;
  return scale * odd.text[10];
}

static void sweep(long (*cells)[20]) {
#pragma omp for ordered(2) schedule(dynamic) nowait
  for (int i = 1; i < 40; i++)
    for (int k = 18; k > 0; k--) {
#pragma omp ordered depend(sink : i - 1, k) depend(sink : i - 1, k - 1)
      cells[i][k] = (cells[i - 1][k] + 2 * cells[i - 1][k - 1] + cells[i][k + 1] + i) % 1009;
#pragma omp ordered depend(source)
    }
}

int main() {
  long want[40][20] = {};
  for (int round = 0; round < 2; round++)
    sweep(want), want[0][3] = 1;

  for (const int threads : {1, 7, 64, 70}) {
    long sum = 0, cells[2][40][20] = {}, chain[100] = {1};
#pragma omp target teams num_teams(2) thread_limit(96) reduction(+ : sum)
#pragma omp parallel num_threads(threads) reduction(+ : sum)
    {
      sum += agree(omp_get_team_num() + 1);
      sweep(cells[omp_get_team_num()]);
#pragma omp barrier
#pragma omp single
      cells[omp_get_team_num()][0][3] = 1;
      sweep(cells[omp_get_team_num()]);
    }
    CHECK(sum, 9 * threads), CHECK(cells[0][39][1], want[39][1]), CHECK(cells[1][39][9], want[39][9]);

#pragma omp target parallel for ordered(1) num_threads(threads)
    for (unsigned i = 2; i < 100; i += 2) {
#pragma omp ordered depend(sink : i - 2)
      chain[i] = chain[i - 2] + i;
#pragma omp ordered depend(source)
    }
    CHECK(chain[98], 2451);
  }
  return verdict();
}
