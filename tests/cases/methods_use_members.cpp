// A method or a lambda that a region calls finds the members that it uses, also those that the region does not name.
#include "parts/check.h"

struct Padding {
  char unused[24] = {};
};

struct Field {
  int length = 8;
  double *cells, bias = 0.5;
  double biased(double x) const { return x + bias; }
};

template <class T> struct Solver : Padding, Field {
  T scale = 3, shift = 1;
  int calls = 0;

  void fill() {
#pragma omp target teams distribute parallel for map(cells[0 : length])
    for (int i = 0; i < length; i++)
      cells[i] = scaled(i) + shift;
  }
  T scaled(int i) const { return biased(scale * i); }
};

struct Plain {
  int first = 2, total = 0, named = 4, last = 10;

  int late(int i);
  void reduce() {
#pragma omp target teams distribute parallel for reduction(+ : total)
    for (int i = 0; i < named; i++)
      total += late(i);
  }
  void throughLambda() {
    const auto bump = [this] { last += first; };
#pragma omp target
    bump(), named++;
  }
  // Only a part of the object is present, and the method needs no more.
  void resident() {
#pragma omp target data map(named)
#pragma omp target
    named = twice(named);
  }
  int twice(int x) { return 2 * x; }
};

int Plain::late(int i) { return i ? late(i - 1) + first : last; }

int main() {
  double cells[8] = {};
  Solver<double> solver;
  solver.cells = cells;
  solver.fill();
  CHECK(cells[3], 10.5), CHECK(solver.cells == cells, true);

  Plain plain;
  plain.reduce(), plain.throughLambda(), plain.resident();
  CHECK(plain.total, 52), CHECK(plain.last, 12), CHECK(plain.named, 10);
  return verdict();
}
