// `schedule(static)` runs each iteration once, and keeps a thread's iterations consecutive wherever that can show.
#include "parts/check.h"
#include <initializer_list>

struct Cursor {
  int next = -1;
};

int main() {
  for (int n : {0, 1, 127, 1000, 5000}) {
    long sum = 0, rows = 0;
#pragma omp target teams distribute parallel for simd reduction(+ : sum) schedule(static) num_teams(2)
    for (int i = 0; i < n; i++)
      sum += i;
#pragma omp target teams distribute reduction(+ : rows) num_teams(2)
    for (int row = 0; row < 3; row++) {
#pragma omp parallel for reduction(+ : rows) schedule(static)
      for (long i = 0; i < n; i++)
        rows += i;
    }
    CHECK(sum, n * (n - 1L) / 2);
    CHECK(rows, 3 * sum);

    // Each thread takes its place from its first iteration, and counts on from there.
    int next = -1, jumps = 0;
    Cursor cursor;
#pragma omp target teams distribute parallel for reduction(+ : jumps) schedule(static) firstprivate(next) num_teams(2)
    for (int i = 0; i < n; i++) {
      next = next < 0 ? i : next;
      jumps += next++ != i;
    }
#pragma omp target parallel for reduction(+ : jumps) schedule(static) private(cursor) map(jumps)
    for (int i = 0; i < n; i++) {
      cursor.next = cursor.next < 0 ? i : cursor.next;
      jumps += cursor.next++ != i;
    }
#pragma omp target parallel map(jumps)
    {
      int own = -1, *const at = &own;
#pragma omp for reduction(+ : jumps) schedule(static)
      for (int i = 0; i < n; i++) {
        *at = *at < 0 ? i : *at;
        jumps += (*at)++ != i;
      }
    }
    CHECK(jumps, 0);
  }
  return verdict();
}
