// Clauses and pointers that reach one object, or one member, in two ways.
#include "parts/check.h"
#include <utility>

struct Field {
  double *in, gain, *out;

  void run() {
#pragma omp target
    out[0] = gain * in[0];
  }

  static int one(const Field *field) { return field != nullptr; }

  void mapsBothWays() {
#pragma omp target map(to : gain) map(from : gain)
    gain += one(this);
  }

  void mapsWholeAndMember() {
#pragma omp target data map(to : in[0 : 1], out[0 : 1])
#pragma omp target map(to : this[0 : 1]) map(always, from : gain)
    gain = in[0] + 10;
  }

  void swapsSections() {
#pragma omp target data map(in[1 : 1], out[1 : 1])
    for (int step = 0; step < 2; step++) {
#pragma omp target
      in[1] += 1, out[1] += 1;
      std::swap(in, out);
    }
  }
};

template <class Derived> struct Runner {
  int id = 0;

  void run() {
#pragma omp target
    static_cast<Derived *>(this)->step();
  }
};

struct Filler : Runner<Filler> {
  double *cells;

  void step() { cells[0] = 2; }

  void fill() {
#pragma omp target data map(from : cells[0 : 1])
    run();
  }
};

struct Spread {
  double *first, between, *last;
};

// Only the arrays are mapped, so each kernel gets `between` from the host.
static void members_between_pointers(double *in, double *out) {
  struct {
    Spread own, *other;
  } owner{{in, 1, out}};
  Spread other{in, 1, out};
  owner.other = &other;
#pragma omp target enter data map(to : owner.own.first[0 : 1], owner.own.last[0 : 1])
#pragma omp target map(owner.own.between)
  owner.own.between += 2;
#pragma omp target exit data map(release : owner.own.first[0 : 1], owner.own.last[0 : 1])
  CHECK(owner.own.between, 3);
#pragma omp target data map(to : owner.other->first[0 : 1], owner.other->last[0 : 1])
#pragma omp target map(other.between)
  other.between += 4;
  CHECK(other.between, 5);
}

// The method names a pointer that lies on the device already, but does not use it.
struct Scaler {
  double scale = 3, *table;

  double of(double x, bool looksUp) const { return looksUp ? table[0] : x; }

  void run() {
    double result;
#pragma omp target enter data map(to : table[0 : 1])
#pragma omp target map(from : result)
    result = scale * of(2, false);
#pragma omp target exit data map(release : table[0 : 1])
    CHECK(result, 6);
  }
};

int main() {
  double in[2] = {1, 0}, out[2] = {};
  Field fields[2] = {{in, 2, out}, {in, 2, out}}, &second = fields[1];
#pragma omp target data map(to : fields) map(to : second.in[0 : 1]) map(from : second.out[0 : 1])
  second.gain = 5, second.run();
  CHECK(out[0], 2);

  second.mapsBothWays(), CHECK(second.gain, 6);
  second.mapsWholeAndMember(), CHECK(second.gain, 11);
  second.swapsSections(), CHECK(in[1], 2), CHECK(out[1], 2);

  Filler filler;
  filler.cells = in, filler.fill();
  CHECK(in[0], 2);
  Scaler{3, in}.run();
  members_between_pointers(in, out);
  return verdict();
}
