// Reductions in C: complex numbers, structures, unions and sections of a pointer.
// warpfold-check: flags -latomic
#include "parts/check.h"

struct Odd {
  short part[3];
};
#pragma omp declare reduction(merge : struct Odd : omp_out.part[0] += omp_in.part[0], omp_out.part[2] += omp_in.part[2])

struct Inline {
  int room[2];
  int *at;
};
static void start(struct Inline *x) { x->room[0] = x->room[1] = 0, x->at = x->room; }
#pragma omp declare reduction(merge : struct Inline : omp_out.room[1] += omp_in.at[1]) initializer(start(&omp_priv))

int main(void) {
  struct Odd odd = {{1, 2, 3}};
  struct Inline own = {{0, 0}, 0};
  double _Complex z = 1;
  float weights[8] = {0}, *w = weights;
  __int128 wide = 0;
  _Bool any = 0;
#pragma omp target teams distribute parallel for num_teams(6) reduction(merge : odd) reduction(+ : z, w[2 : 4], wide)  \
    reduction(|| : any)
  for (int i = 0; i < 2000; i++) {
    odd.part[2]++;
    z += __builtin_complex(1.0, 2.0);
    w[2 + i % 4] += 0.5f;
    wide += (__int128)1 << 70;
    any = any || i == 1999;
  }
#pragma omp target teams distribute parallel for num_teams(6) reduction(merge : own, odd)
  for (int i = 0; i < 2000; i++)
    own.at[1] += 2, odd.part[0]++;
  CHECK(odd.part[0], 2001);
  CHECK(odd.part[2], 2003);
  CHECK(own.room[1], 4000);
  CHECK(__real__ z, 2001);
  CHECK(__imag__ z, 4000);
  CHECK(weights[5], 250);
  CHECK(weights[1] + weights[6], 0);
  CHECK(wide >> 70, 2000);
  CHECK(any, 1);
  return verdict();
}
