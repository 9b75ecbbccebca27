// Array sections of run-time length, under each directive and in each spelling.
#include "parts/check.h"
#include <vector>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
enum { trips = 700 };

// The section starts at `low`, and the elements around it must stay as they are.
template <class T> struct Bins {
  int low, n;
  std::vector<T> all = std::vector<T>(low + n + 2, 5);
  void expect(int line, int rounds = 1) {
    for (int at = 0; at < low + n + 2; at++) {
      T want = 5;
      for (int i = at - low; i >= 0 && at < low + n && i < trips; i += n)
        want += rounds * i;
      check("a bin", line, all[at], want);
      all[at] = 5;
    }
  }
};

#define LOOP                                                                                                           \
  for (int i = 0; i < trips; i++)                                                                                      \
    a[low + i % n] += i;
#define SECTION reduction(+ : a [low:n])
#define MAPPED map(a [0:low + n + 2])
#define TRY(...) PRAGMA(omp target __VA_ARGS__ MAPPED SECTION) LOOP bins.expect(__LINE__)

template <class T> void orphan(T *a, int low, int n) {
#pragma omp for SECTION
  LOOP
}

template <class T> void directives(int low, int n) {
  Bins<T> bins{low, n};
  T *a = bins.all.data();
  const bool yes = n > 0, no = !yes;
  TRY(teams distribute parallel for);
  TRY(teams distribute parallel for num_teams(70) thread_limit(5));
  TRY(teams distribute parallel for simd schedule(static, 3));
  TRY(teams distribute parallel for schedule(dynamic, 2) num_teams(3));
  TRY(teams distribute parallel for dist_schedule(static, 100) num_teams(3) thread_limit(40));
  TRY(teams distribute parallel for if (parallel : yes) num_teams(2));
  TRY(teams distribute parallel for if (parallel : no) num_teams(2));
  TRY(teams distribute num_teams(11));
  TRY(teams loop num_teams(3));
  TRY(parallel for num_threads(45));
  TRY(simd);

#pragma omp target MAPPED
#pragma omp teams distribute parallel for SECTION if (no) num_teams(2) thread_limit(40)
  LOOP bins.expect(__LINE__);

#pragma omp target parallel MAPPED thread_limit(64)
  for (int round = 0; round < 2; round++)
    orphan(a, low, n);
  bins.expect(__LINE__, 2);

#pragma omp target parallel MAPPED SECTION thread_limit(33)
#pragma omp for
  LOOP bins.expect(__LINE__);

#pragma omp target teams distribute MAPPED SECTION num_teams(2) thread_limit(64)
  for (int row = 0; row < 3; row++) {
#pragma omp parallel for SECTION
    LOOP
  }
  bins.expect(__LINE__, 3);

#pragma omp target teams distribute parallel for MAPPED SECTION num_teams(2) thread_limit(4)
  for (int row = 0; row < 3; row++) {
#pragma omp parallel for SECTION
    LOOP
#pragma omp simd SECTION
        LOOP
  }
  bins.expect(__LINE__, 6);
}

struct Grid {
  long *cells;
  int n;
  void fill() {
    long *cells = this->cells;
#pragma omp target teams distribute parallel for map(cells[0 : n]) reduction(+ : cells[0 : n]) num_teams(2)
    for (int i = 0; i < 10 * n; i++)
      cells[i % n]++;
  }
};

void spellings(int n) {
  long cube[4][3][5] = {}, rest[9] = {}, sum = 0;
  double variable[n][2];
  for (int i = 0; i < n; i++)
    variable[i][0] = variable[i][1] = 0;
#pragma omp target teams distribute parallel for map(cube, rest, variable) num_teams(2)                                \
    reduction(+ : cube[1 : n - 1][ : ][0 : 5], sum, rest[n : ], variable)
  for (int i = 0; i < 600; i++)
    cube[1 + i % (n - 1)][i % 3][4]++, sum++, rest[8] += 2, variable[i % n][1] += 0.5;
  CHECK(cube[0][2][4] + cube[3][2][4], 0);
  CHECK(cube[2][2][4], 100);
  CHECK(sum, 600);
  CHECK(rest[8], 1200);
  CHECK(variable[n - 1][1], 100);

  // A local array of each row, and a section with no elements.
  long rows[4];
#pragma omp target teams distribute map(from : rows) num_teams(3)
  for (int row = 0; row < 4; row++) {
    long local[3] = {1, 1, 1}, *none = local;
#pragma omp parallel for reduction(* : local[0 : n]) reduction(+ : none[0 : n - 3])
    for (int i = 0; i < 3 * (row + 1); i++)
      local[i % n] *= 2;
    rows[row] = local[2];
  }
  CHECK(rows[3], 16);

  std::vector<long> cells(n);
  Grid{cells.data(), n}.fill();
  CHECK(cells[n - 1], 10);
}

int main(int argc, char **) {
  for (int n : {1, 7, 300}) {
    directives<int>(argc + 1, n);
    directives<double>(argc - 1, n);
  }
  spellings(argc + 2);
  return verdict();
}
