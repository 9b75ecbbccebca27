// `*this` is mapped and updated as `this[0]` is.
#include "parts/check.h"

struct Base {
  int first = 1;
};

struct Counter : Base {
  int count = 5, terms[4] = {};

  void once() {
#pragma omp target map(*this)
    count += first;
  }
  void resident() {
#pragma omp target enter data map(to : *this)
    first = 10;
#pragma omp target update to(*this)
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 4; i++)
      terms[i] = count + first * i;
#pragma omp target update from(*this)
    CHECK(terms[3], 36);
    count = 0;
#pragma omp target exit data map(from : *this)
  }
};

int main() {
  Counter counter;
  counter.once();
  counter.resident();
  CHECK(counter.count, 6);
  return verdict();
}
