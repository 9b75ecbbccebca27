// Mapping what an object's pointers point to does not map the object, so each kernel gets its other members anew.
#include "parts/check.h"
#include <omp.h>
#include <utility>

struct Empty {};
struct Named {
  int id = 1;
};

// With a base class clang allocates the whole object, and without one the part from `now` to `next`.
#define GRID                                                                                                           \
  int length = 8;                                                                                                      \
  double *now, rate = 2, *next, total = 0;                                                                             \
                                                                                                                       \
  template <class Work> void withArrays(Work work) {                                                                   \
    _Pragma("omp target data map(now[0 : length], next[0 : length])") work();                                          \
  }                                                                                                                    \
  double cell(int i) const { return now[i] * rate; }                                                                   \
  void step() {                                                                                                        \
    _Pragma("omp target teams distribute parallel for") for (int i = 0; i < length; i++) next[i] = cell(i);            \
    std::swap(now, next);                                                                                              \
  }                                                                                                                    \
  void add() {                                                                                                         \
    _Pragma("omp target teams distribute parallel for reduction(+ : total)") for (int i = 0; i < length; i++) total += \
        now[i];                                                                                                        \
  }                                                                                                                    \
  void bump(int i) { now[i] += rate; }                                                                                 \
  void bumpFirst() {                                                                                                   \
    _Pragma("omp target nowait") bump(0);                                                                              \
    _Pragma("omp taskwait")                                                                                            \
  }                                                                                                                    \
  void setRate() {                                                                                                     \
    _Pragma("omp target") rate = 5;                                                                                    \
    _Pragma("omp target update from(rate)")                                                                            \
  }

struct Plain {
  GRID
};
struct Tagged : Empty {
  GRID
};
struct Derived : Named {
  GRID
};

template <class Grid> void simulate() {
  double first[8] = {1, 1, 1, 1, 1, 1, 1, 1}, second[8] = {};
  Grid grid;
  grid.now = first, grid.next = second;
  grid.withArrays([&] {
    grid.step();
    grid.rate = 3, grid.step();
    grid.add(), CHECK(grid.total, 48);
    grid.setRate(), CHECK(grid.rate, 5);
    grid.bumpFirst();
    grid.total = 0, grid.add(), CHECK(grid.total, 53);
  });
  CHECK(first[0], 11), CHECK(second[7], 2), CHECK(grid.now == first, true);
  CHECK(omp_target_is_present(&grid.rate, 0), false);

  // The same object, now mapped, keeps its members on the device.
  struct {
    Grid *grid;
  } owner{&grid};
#pragma omp target data map(to : owner.grid[0 : 1])
#pragma omp target data map(to : grid.now[0 : 8], grid.next[0 : 8])
  {
    grid.rate = 100, grid.total = 0;
    grid.add(), CHECK(grid.total, 0);
    grid.step();
#pragma omp target update from(second)
    CHECK(second[7], 30);
  }
}

struct Filter : Empty {
  int length = 4;
  double gain = 2, *samples, *window;

  void run() {
#pragma omp target data map(samples[2 : length])
    {
      gain = 3;
#pragma omp target teams distribute parallel for map(to : window[0 : length])
      for (int i = 0; i < length; i++)
        samples[2 + i] = gain * window[i];
    }
  }
};

// The first member that the region names is less aligned than a later one.
struct Uneven {
  char unnamed = 0, tiny = 3;
  double *cells, wide = 7, *more;

  void run() {
#pragma omp target data map(cells[0 : 1], more[0 : 1])
#pragma omp target
    cells[0] = tiny + wide + more[0];
  }
};

int main() {
  double cell = 0, more = 10;
  Uneven{0, 3, &cell, 7, &more}.run();
  CHECK(cell, 20);
  simulate<Plain>(), simulate<Tagged>(), simulate<Derived>();

  double samples[6] = {}, window[4] = {1, 2, 3, 4};
  Filter filter;
  filter.samples = samples, filter.window = window;
  filter.run();
  CHECK(samples[5], 12), CHECK(filter.window == window, true);
  return verdict();
}
