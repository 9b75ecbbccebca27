// A pointer to a variable-length array reaches a region inside `teams distribute`.
#include "parts/check.h"

static double sumOf(int n, int m, double a[n][m]) {
  double sum = 0;
#pragma omp target teams distribute reduction(+ : sum) map(to : a[0 : n][0 : m]) num_teams(3) thread_limit(64)
  for (int i = 0; i < n; i++) {
    double row = 0;
#pragma omp parallel for reduction(+ : row)
    for (int j = 0; j < m; j++)
      row += a[i][j];
    sum += row;
  }
  return sum;
}

// Each sweep reads what the one before wrote.
static double sweep(int m, double (*from)[m], double (*to)[m]) {
  double last = 0;
#pragma omp target map(from[0 : 1][0 : m], to[0 : 1][0 : m], last)
  for (int step = 0; step < 3; step++) {
    last = 0;
#pragma omp parallel for reduction(+ : last)
    for (int j = 0; j < m; j++)
      last += to[0][j] = 2 * from[0][j];
    double(*spare)[m] = from;
    from = to, to = spare;
  }
  return last;
}

static void rowMaxima(int n, int m, const double *flat, double *maxima) {
  const double(*a)[m] = (const double(*)[m])flat;
#pragma omp target map(to : a[0 : n][0 : m]) map(from : maxima[0 : n])
#pragma omp teams distribute num_teams(2)
  for (int i = 0; i < n; i++) {
    double best = 0;
#pragma omp parallel for reduction(max : best)
    for (int j = 0; j < m; j++)
      best = a[i][j] > best ? a[i][j] : best;
    maxima[i] = best;
  }
}

int main(void) {
  double a[7][50], maxima[7];
  for (int i = 0; i < 7; i++)
    for (int j = 0; j < 50; j++)
      a[i][j] = i + j;
  CHECK(sumOf(7, 50, a), 9625);
  rowMaxima(7, 50, &a[0][0], maxima);
  CHECK(maxima[6], 55);
  CHECK(sweep(50, a, a + 1), 8 * 1225);
  return verdict();
}
