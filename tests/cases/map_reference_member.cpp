// A reference member refers to the device's copy, and the members before it keep their values.
#include "parts/check.h"

struct Grid {
  int size, cells[5];
};

struct Solver {
  double scale;
  int &steps;
  Grid &grid;

  void step() {
#pragma omp target map(to : scale) map(steps)
    steps += scale;
  }
  void stepUnnamed() {
#pragma omp target
    steps += scale;
  }
  void fill() {
#pragma omp target teams distribute parallel for map(to : scale) map(grid) nowait
    for (int i = 0; i < grid.size; i++)
      grid.cells[i] = scale * i;
#pragma omp taskwait
  }
};

int main() {
  int steps = 1;
  Grid grid = {5, {}};
  Solver solver = {2, steps, grid}, *pointer = &solver;
  solver.step();
  CHECK(steps, 3);
  solver.stepUnnamed();
  CHECK(steps, 5);
  solver.fill();
  CHECK(grid.cells[4], 8);

#pragma omp target data map(pointer->scale, pointer->steps)
#pragma omp target
  pointer->steps *= pointer->scale;
  CHECK(steps, 10), CHECK(solver.scale, 2);
  return verdict();
}
