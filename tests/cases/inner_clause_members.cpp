// A member that only an inner directive's clause names is on the device, beside those that the region names.
#include "parts/check.h"

struct Solver {
  int chunk = 4;
  double sum = 2;
  int scale = 3, cells[16] = {};
  long last = 0, start = 100;

  void reduce() {
#pragma omp target
#pragma omp teams num_teams(1)
#pragma omp parallel for reduction(+ : sum) schedule(static, chunk)
    for (int i = 0; i < 16; i++)
      sum += scale;
  }
  void copy() {
#pragma omp target
#pragma omp parallel num_threads(4)
#pragma omp for firstprivate(start) lastprivate(last)
    for (int i = 0; i < 16; i++)
      cells[i] = start + i, last = i;
  }
  void inTasks() {
#pragma omp target
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop lastprivate(last)
    for (int i = 0; i < 8; i++)
      last = scale * i;
  }
};

int main() {
  Solver solver;
  solver.reduce(), solver.copy();
  CHECK(solver.sum, 50), CHECK(solver.cells[15], 115), CHECK(solver.last, 15);
  solver.inTasks();
  CHECK(solver.last, 21);
  return verdict();
}
