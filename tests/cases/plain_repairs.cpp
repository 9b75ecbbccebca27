// Kernels that do not reduce get the repairs too.
#include "parts/check.h"

#include <initializer_list>
#include <omp.h>

template <int Length> void readsTable() {
  struct {
    int at[Length];
  } table;
  for (int i = 0; i < Length; i++)
    table.at[i] = 3 * i;
  int out[4][10];
#pragma omp target teams distribute firstprivate(table) map(from : out) num_teams(3)
  for (int row = 0; row < 4; row++)
#pragma omp parallel for
    for (int i = 0; i < 10; i++)
      out[row][i] = row + table.at[Length - 1 - i];
  CHECK(out[3][9], 3 + 3 * (Length - 10));
}

int main() {
  readsTable<10>(), readsTable<5000>();

  int last = -1, out[300];
#pragma omp target teams distribute parallel for lastprivate(last) map(from : out)
  for (int i = 0; i < 300; i++)
    out[i] = last = 3 * i;
  CHECK(last, 897);

#pragma omp target teams distribute parallel for schedule(dynamic) map(from : out)
  for (int i = 0; i < 300; i++)
    out[i] = i;
#pragma omp target parallel for schedule(guided) num_threads(40)
  for (int i = 0; i < 300; i++)
    out[i] += i;
  CHECK(out[0], 0), CHECK(out[299], 598);

  // A barrier in part of a block, and in a small one.
  for (const int threads : {3, 40}) {
#pragma omp target teams num_teams(1) thread_limit(threads + 7)
#pragma omp parallel num_threads(threads)
    {
      const int me = omp_get_thread_num(), all = omp_get_num_threads();
      out[me] = me;
#pragma omp barrier
      out[100 + me] = out[(me + 1) % all] == (me + 1) % all;
    }
    CHECK(out[100], 1);
  }

#pragma omp target teams distribute parallel for num_teams(2) thread_limit(64)
  for (int i = 0; i < 300; i++) {
    int own = 0;
#pragma omp parallel for
    for (int k = 0; k < 4; k++)
#pragma omp atomic
      own += k;
#pragma omp task shared(own) untied
    own += i;
#pragma omp taskwait
    out[i] = own;
  }
  CHECK(out[299], 305);
  return verdict();
}
