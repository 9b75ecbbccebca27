// A lambda reaches the device's copy of its object, and of what it captures by reference.
#include "parts/check.h"

template <class Body> void forAll(int n, Body body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    body(i);
}

template <class Body> void later(Body body) {
#pragma omp target nowait firstprivate(body)
  body(0);
}

struct Field {
  double *other;
  char gap[100];
  int scale, cells[10];

  void fill(int shift) {
    forAll(10, [shift, this](int i) { cells[i] = scale * i + shift; });
  }
  void bump() {
    later([this](int i) { cells[i] += 100; });
  }
  // The lambda has its own object, whose pointer stays the host's.
  void compare(double *host, int *same) {
    const auto address = reinterpret_cast<unsigned long>(host);
    forAll(1, [*this, address, same](int) { *same = reinterpret_cast<unsigned long>(other) == address; });
  }
};

static void byReference(const int &offset) {
  int factor = 2, cells[80] = {}, hits = 0;
  const auto put = [&](int i) { cells[i] = factor * i + offset; };
#pragma omp target
#pragma omp teams distribute parallel for
  for (int i = 0; i < 80; i++)
    put(i);
  CHECK(cells[79], 159);

  factor = 3;
#pragma omp target data map(hits)
#pragma omp target teams distribute map(hits)
  for (int row = 0; row < 2; row++)
#pragma omp parallel for
    for (int i = 0; i < 40; i++)
      put(40 * row + i), i + row == 40 ? hits = 1 : 0;
  CHECK(cells[79], 238), CHECK(hits, 1);

  factor = 4;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp target nowait
#pragma omp teams
#pragma omp distribute parallel for
  for (int i = 0; i < 79; i++)
    put(i);
  CHECK(cells[78], 313), factor = 3;

  int *from = cells, copies[80], *to = copies;
  const auto copy = [&](int i) { to[i] = from[i] + factor; };
#pragma omp target data map(cells)
#pragma omp target map(from : to[0 : 80])
  for (int row = 0; row < 2; row++)
#pragma omp parallel for
    for (int i = 0; i < 40; i++)
      copy(40 * row + i);
  CHECK(copies[79], 241);
}

int main() {
  static constexpr int One = 1;
  byReference(One);
  double others[4] = {};
  Field field = {others, {}, 2, {}};
  int same[1] = {};
#pragma omp target data map(field, others, same)
  {
    for (int shift = 0; shift < 20; shift++)
      field.fill(shift);
    field.bump();
#pragma omp taskwait
    field.compare(others, same);
  }
  CHECK(field.cells[0], 119), CHECK(field.cells[9], 37), CHECK(same[0], 1);

  field.scale = 3;
#pragma omp target data map(field.scale, field.cells)
  field.fill(1);
  CHECK(field.cells[9], 28);
  return verdict();
}
