// Clang keeps an object that is passed by value on the stack, where only that thread can read it.
#include "parts/check.h"

constexpr int rows = 4, n = 70;

template <class F> double each(F f) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += f(i);
  return sum;
}

struct Row {
  const double *x;
  double sum() {
    return each([this](int i) { return x[i]; });
  }
};
// The region reaches the parameter only through a callee's `this`.
double norm(Row row) { return row.sum(); }

struct Wide {
  double x[1000];
};
double last(Wide wide, int row) {
  wide.x[999] += row;
  return each([&](int) { return wide.x[999]; });
}

struct Setting {
  double value;
};
void put(double *at, double value) { *at = value; }
static void fill(double *x, Setting setting) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    x[i] = setting.value;
}

int main() {
  double out[rows], x[rows][n] = {};
  // This kernel has no reduction. It only shares `put` with one that has.
#pragma omp target teams distribute num_teams(2)
  for (int row = 0; row < rows; row++) {
    fill(x[row], Setting{2});
    put(out + row, 1);
  }
  CHECK(x[3][n - 1], 2);

#pragma omp target teams distribute num_teams(2)
  for (int row = 0; row < rows; row++)
    put(out + row, each([&](int) { return row; }));
  CHECK(out[3], 3 * n);

#pragma omp target teams distribute num_teams(2)
  for (int row = 0; row < rows; row++)
    out[row] = norm(Row{x[row]}) + norm(Row{x[0]});
  CHECK(out[3], 4 * n);

  static Wide wide;
  wide.x[999] = 5;
#pragma omp target teams distribute num_teams(2) map(to : wide)
  for (int row = 0; row < rows; row++)
    out[row] = last(wide, row);
  CHECK(out[2], 7 * n), CHECK(out[3], 8 * n);
  return verdict();
}
