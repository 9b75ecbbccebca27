// Products and quotients of `_Complex` numbers link without <complex.h>, and treat infinities as the host does.
#include "parts/check.h"

enum { Parts = 8, Numbers = Parts * Parts, Pairs = Numbers * Numbers };
static _Complex double numbers[Numbers], results[Pairs][4];

static int kind(_Complex double z) {
  return __builtin_isinf(__real__ z) || __builtin_isinf(__imag__ z) ? 1 : z != z ? 2 : 0;
}

static int agree(_Complex double got, _Complex double wanted, double tolerance) {
  const double size = __builtin_fabs(__real__ wanted) + __builtin_fabs(__imag__ wanted);
  const double error = __builtin_fabs(__real__ got - __real__ wanted) + __builtin_fabs(__imag__ got - __imag__ wanted);
  return kind(got) == kind(wanted) && (kind(got) != 0 || error <= tolerance * size);
}

static void compute(_Complex double x, _Complex double y, _Complex double *out) {
  const _Complex float narrowX = x, narrowY = y;
  out[0] = x * y, out[1] = x / y, out[2] = narrowX * narrowY, out[3] = narrowX / narrowY;
}

int main(void) {
  const double parts[Parts] = {0, 1, -2.5, 3e10, 1e-9, __builtin_inf(), -__builtin_inf(), __builtin_nan("")};
  for (int i = 0; i < Numbers; i++)
    __real__ numbers[i] = parts[i / Parts], __imag__ numbers[i] = parts[i % Parts];
#pragma omp target teams distribute parallel for
  for (int i = 0; i < Pairs; i++)
    compute(numbers[i / Numbers], numbers[i % Numbers], results[i]);
  int wrong = 0;
  for (int i = 0; i < Pairs; i++) {
    _Complex double wanted[4];
    compute(numbers[i / Numbers], numbers[i % Numbers], wanted);
    for (int k = 0; k < 4; k++)
      wrong += !agree(results[i][k], wanted[k], k < 2 ? 1e-14 : 1e-5);
  }
  CHECK(wrong, 0);

  // This goes by value, as one word.
  _Complex float factor = 3;
  float part = 0;
#pragma omp target parallel for firstprivate(factor) map(part)
  for (int i = 0; i < 1; i++)
    part = __real__ factor;
  CHECK(part, 3);

  // The squares of these parts are out of range.
  _Complex double large = 6e307, small = 3e-200;
  __imag__ large = 8e307, __imag__ small = 4e-200;
#pragma omp target map(large, small)
  large = 2 * large / large, small = 2 * small / small;
  CHECK(agree(large, 2, 1e-14), 1), CHECK(agree(small, 2, 1e-14), 1);
  return verdict();
}
