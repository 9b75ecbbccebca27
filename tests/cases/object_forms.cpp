// Objects whose private copies live in slots, beside other clauses and in less usual constructs.
#include "parts/check.h"
#include <omp.h>

#pragma omp begin declare target
int alive;
static void count(int change) {
#pragma omp atomic
  alive += change;
}
template <int Words> struct Owner {
  long value = 0, unused[Words];
  Owner() { count(1); }
  ~Owner() { value = -1000000, count(-1); }
};
#pragma omp end declare target
using Small = Owner<1>;
using Large = Owner<300>;
#pragma omp declare reduction(+ : Small, Large : omp_out.value += omp_in.value)

template <class T> void withinTeams() {
  long got[3][4] = {};
#pragma omp target teams distribute map(got) thread_limit(96)
  for (int row = 0; row < 3; row++) {
    T outer, repeated, several[3], sectioned;
#pragma omp parallel reduction(+ : outer)
    {
      outer.value += omp_get_thread_num() == 0;
      for (int round = 0; round < row; round++) {
#pragma omp for reduction(+ : repeated) nowait
        for (int i = 0; i < 70 * round; i++)
          repeated.value++;
#pragma omp for reduction(+ : several[1 : 2]) nowait
        for (int i = 0; i < 5; i++)
          several[1 + i % 2].value++;
      }
#pragma omp sections reduction(+ : sectioned)
      {
        sectioned.value += 1;
#pragma omp section
        sectioned.value += 2;
      }
    }
    got[row][0] = outer.value, got[row][1] = repeated.value, got[row][2] = several[1].value;
    got[row][3] = sectioned.value;
  }
  for (int row = 0; row < 3; row++) {
    CHECK(got[row][0], 1), CHECK(got[row][1], row == 2 ? 70 : 0);
    CHECK(got[row][2], 3 * row), CHECK(got[row][3], 3);
  }
}

template <class T> void acrossTeams(int n) {
  T total, pair[2];
  long sum = 0, last = 0;
  int bins[8] = {};
#pragma omp target teams distribute parallel for reduction(+ : total, sum, bins) lastprivate(last) map(last)
  for (int i = 0; i < n; i++)
    total.value++, sum++, bins[i % 8]++, last = i;
  CHECK(total.value, n), CHECK(sum, n), CHECK(bins[7], n / 8), CHECK(last, n - 1);
#pragma omp target teams distribute parallel for reduction(+ : bins, pair, sum) num_teams(5)
  for (int i = 0; i < n; i++)
    pair[i % 2].value++, sum++, bins[i % 8]++;
  CHECK(pair[1].value, n / 2), CHECK(sum, 2 * n), CHECK(bins[7], n / 4);
#pragma omp target teams distribute parallel for simd reduction(+ : total) num_teams(3) num_threads(n % 7 + 30)
  for (int i = 0; i < n; i++)
    total.value++;
  CHECK(total.value, 2 * n);
#pragma omp target teams distribute parallel for reduction(+ : total) schedule(dynamic, 7) if (parallel : n > 0)
  for (int i = 0; i < n; i++)
    total.value++;
  CHECK(total.value, 3 * n);
#pragma omp target teams reduction(+ : total, sum) num_teams(3)
#pragma omp parallel
  if (omp_get_thread_num() == omp_get_num_threads() - 1)
    total.value++, sum++;
  CHECK(total.value, 3 * n + 3), CHECK(sum, 2 * n + 3);
#pragma omp target teams loop reduction(+ : total)
  for (int i = 0; i < n; i++)
    total.value++;
  CHECK(total.value, 4 * n + 3);
#pragma omp target teams distribute reduction(+ : total) num_teams(3)
  for (int row = 0; row < 4; row++) {
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < 10; i++) {
#pragma omp parallel for reduction(+ : total)
      for (int k = 0; k < 3; k++)
        total.value++;
    }
  }
  CHECK(total.value, 4 * n + 123);
}

int main(int argc, char **) {
  withinTeams<Small>(), withinTeams<Large>();
  acrossTeams<Small>(400 * argc), acrossTeams<Large>(400 * argc);
#pragma omp target update from(alive)
  CHECK(alive, 0);
  return verdict();
}
