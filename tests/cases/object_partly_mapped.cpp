// What the plugin adds to a construct's list must not get in the way of what the program maps.
#include "parts/check.h"
#include <omp.h>
#include <utility>

struct Norm {
  double cells[4] = {2, 2, 2, 2}, sum = 1;

  double square(double x) { return x * x; }

  void reducesBesideMapped() {
#pragma omp target data map(to : cells)
#pragma omp target teams distribute parallel for map(to : cells) reduction(+ : sum)
    for (int i = 0; i < 4; i++)
      sum += square(cells[i]);
    CHECK(sum, 17);
  }

  void copiesByDefault() {
    double second;
#pragma omp target data map(to : cells[1 : 2])
#pragma omp target defaultmap(firstprivate : aggregate) map(from : second)
    second = cells[1];
    CHECK(second, 2);
  }
};

struct Wide {
  double gain = 2, few[2] = {3, 4}, many[1000] = {}, spare = 1;

  void put(double *to, double x) { *(to ? to : &spare) = x; }
  static double gainOf(const Wide *wide) { return wide->gain; }

  void fills(double *out) {
#pragma omp target map(to : gain) map(from : out[0 : 1])
    put(out, gain);
  }

  void reads(const double *in) {
    double product;
#pragma omp target map(to : gain) map(from : product)
    put(&product, gain * in[1]);
    CHECK(product, 8);
  }

  void scribbles(double *work) {
#pragma omp target map(to : gain, work[0 : 2])
    work[1] = gain * gainOf(this);
  }
};

struct View {
  double *&cells;

  void enter() {
#pragma omp target enter data map(to : cells[0 : 2])
  }
};

static void maps_the_pointers_owner() {
  static double cells[2] = {1, 2};
  struct {
    double *cells;
    int count;
  } owner{cells, 2};
  double *same = cells, product;
  static View view{owner.cells};
  view.enter();
#pragma omp target map(to : owner) map(from : product)
  product = owner.count * same[1];
  CHECK(product, 4);
}

static void lambda_swaps_mapped_pointers() {
  void *now = omp_target_alloc(8, 0), *next = omp_target_alloc(8, 0), *first = now;
  const auto flip = [&] { std::swap(now, next); };
#pragma omp target data map(now, next)
#pragma omp target
#pragma omp parallel
#pragma omp single
  flip();
  CHECK(next == first, true);
}

int main() {
  Norm norm;
  norm.reducesBesideMapped(), norm.copiesByDefault();

  Wide wide;
  wide.fills(wide.many), CHECK(wide.many[0], 2);
#pragma omp target data map(to : wide.few)
  wide.reads(wide.few);
  wide.scribbles(wide.many), CHECK(wide.many[1], 0);

  maps_the_pointers_owner(), lambda_swaps_mapped_pointers();
  return verdict();
}
