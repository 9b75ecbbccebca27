// Code that the region's file does not show, or that gets `this` as an argument, finds every member of the object.
// warpfold-check: source parts/meter.cpp
#include "parts/check.h"
#include "parts/meter.h"
#include <omp.h>

double Meter::sum() const {
  double result = 0;
#pragma omp target teams distribute parallel for reduction(+ : result) map(to : length)
  for (int i = 0; i < length; i++)
    result += reading(i);
  return result;
}

void Meter::reduce() {
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < length; i++)
    total += int(scaleOf(this));
}

void Meter::keepScratch() {
#pragma omp target map(to : scratch)
  note(++scratch);
}

void Meter::resident() {
#pragma omp target data map(this[0 : 1])
  {
#pragma omp target
    note(length);
    CHECK(seen, 2);
  }
}

void Meter::partlyResident() {
#pragma omp target data map(length, seen)
  {
#pragma omp target
    note(length);
    CHECK(seen, 10);
  }
}

void Meter::deferred() {
#pragma omp target nowait
  note(length);
  pending = 7;
#pragma omp taskwait
}

void Meter::throughPointer() {
  int *alias = &total;
#pragma omp target
  note(total), *alias = seen;
}

struct Stencil {
  int width = 4;
  unsigned wraps : 1;
  double weights[3] = {1, 2, 4};

  double operator()(int i) const { return weights[i % 3]; }
  friend int widthOf(const Stencil &stencil) { return stencil.width; }

  double apply() {
    double result = 0;
#pragma omp target map(result)
    result = (*this)(width + 1);
#pragma omp target map(result)
    result += weights[0] * widthOf(*this);
#pragma omp target map(result)
    result += wraps ? width : 0;
    return result;
  }
  template <class F> static double twice(const F &f) { return 2 * f(); }
  double lambdaAsArgument() {
    double result = 0;
    const auto last = [this] { return weights[2]; };
#pragma omp target map(result)
    result = twice(last) + width;
    return result;
  }
};

struct Table {
  int entries[64] = {};
  friend void bump(Table &table, int at) { table.entries[at]++; }

  // The only member that the region names is present in part.
  void bumpMiddle() {
#pragma omp target data map(entries[20 : 2])
    {
      entries[20] = -1;
#pragma omp target
      entries[21] = entries[20] + 5, bump(*this, 20);
    }
  }
};

// It lies in memory that cannot be written.
static constexpr Meter constant;

int main() {
  CHECK(constant.sum(), 88);
  Meter meter;
  meter.reduce(), CHECK(meter.total, 24);
  meter.keepScratch(), CHECK(meter.scratch, 1), CHECK(meter.seen, 2);
  meter.resident(), CHECK(meter.seen, 10);
  meter.partlyResident(), CHECK(meter.seen, 18);
  meter.deferred(), CHECK(meter.seen, 26), CHECK(meter.pending, 7);
  meter.throughPointer(), CHECK(meter.total, 50);
  CHECK(omp_target_is_present(&meter.length, 0), false);

  double sums[4];
#pragma omp parallel for num_threads(4)
  for (double &sum : sums)
    sum = meter.sum();
  for (double sum : sums)
    CHECK(sum, 88);

  Stencil stencil;
  stencil.wraps = 1;
  CHECK(stencil.apply(), 12), CHECK(stencil.lambdaAsArgument(), 12);

  Table table;
  table.bumpMiddle();
  CHECK(table.entries[20], 1), CHECK(table.entries[21], 5);
  return verdict();
}
