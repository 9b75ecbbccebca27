// Without LTO too, a function of another file shares its kernel's team.
// warpfold-check: source parts/orphans.cpp
// warpfold-check: source parts/row_sum.cpp
#include "parts/check.h"

#pragma omp begin declare target
void addShare(long *sum, int n);
int placeInTeam();
int throughLocals(int value);
double rowSum(const double *x, int n);
#pragma omp end declare target

int main() {
  long sum = 1;
  int places[20];
#pragma omp target parallel num_threads(20) map(sum)
  {
    addShare(&sum, 100);
    const int place = placeInTeam();
    places[place % 1000] = place + throughLocals(place);
  }
  CHECK(sum, 4951), CHECK(places[19], 4 * 20019);

  double x[70], rows[40];
  for (double &value : x)
    value = 1;
#pragma omp target teams distribute num_teams(2)
  for (int row = 0; row < 4; row++)
    rows[row] = rowSum(x, 60 + row) + placeInTeam();
  CHECK(rows[3], 2 * 63 + 1000);

#pragma omp target teams distribute parallel for
  for (int row = 0; row < 40; row++)
    rows[row] = rowSum(x, row);
  CHECK(rows[39], 2 * 39);
  return verdict();
}
