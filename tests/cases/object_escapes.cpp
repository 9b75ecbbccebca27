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
  int entries[6400] = {};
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

struct Counter {
  int step = 1;
  long hits = 0;
  friend int stepOf(const Counter *counter) { return counter->step; }

  void count() {
#pragma omp target teams distribute parallel for nowait
    for (int i = 0; i < 2000; i++)
#pragma omp atomic
      hits += stepOf(this);
  }
};
Counter onDevice;
#pragma omp declare target(onDevice)

struct Row {
  int length = 4, cells[100] = {}, verbose = 0;
  struct Opaque &log = *reinterpret_cast<Opaque *>(this);
  int &at(int i) { return cells[i < 0 ? verbose + (&log != nullptr) : i]; }

  // The program maps less than the method names.
  void fill() {
#pragma omp target data map(length, cells[0 : length])
#pragma omp target
    for (int i = 0; i < length; i++)
      at(i) = i;
  }
};

// It lies in memory that cannot be written.
static constexpr Meter constant;

int main() {
  // libomptarget has not entered this variable in its table yet.
  onDevice.count();
#pragma omp taskwait
  CHECK(onDevice.hits, 0);
#pragma omp target update from(onDevice)
  CHECK(onDevice.hits, 2000);

  Counter counter;
  for (int i = 0; i < 4; i++)
    counter.count();
#pragma omp taskwait
  CHECK(counter.hits, 8000);

  Row row;
  row.fill(), CHECK(row.cells[3], 3);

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
