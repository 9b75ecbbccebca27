// libomptarget packs these variables into one transfer. With stock clang the later ones are misaligned there.
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=16384
#include "parts/check.h"
#include <initializer_list>

struct Three {
  int at[3];
};
struct Pair {
  double low, high;
};
struct Five {
  char at[5];
};

int main(int argc, char **) {
  // No member is aligned further than it must be.
  struct alignas(16) {
    Three three;
    char gap[12];
    Pair pair;
    Five five;
    int skipped;
    Three other;
  } all = {{1, 2, 3}, {}, {4, 5}, {6}, 0, {7, 8, 9}};
  Three &three = all.three, &other = all.other;
  Pair &pair = all.pair;
  Five &five = all.five;
  double got[3] = {};

#pragma omp target firstprivate(three, pair, five, other) map(got)
  got[0] = three.at[2] + 10 * pair.high + 100 * five.at[0] + 1000 * other.at[1]++;
  CHECK(got[0], 8653), CHECK(other.at[1], 8);

#pragma omp target nowait firstprivate(three, pair) map(got)
  got[1] = three.at[0] + 10 * pair.low;
#pragma omp taskwait
  CHECK(got[1], 41);

  // Only the launch knows whether an array of run-time length is packed.
  for (const int length : {3 * argc, 500 * argc}) {
    double varying[length];
    for (int k = 0; k < length; k++)
      varying[k] = k;
#pragma omp target firstprivate(five, varying, pair) map(got)
    got[2] = five.at[0] + varying[length - 1] + pair.low;
    CHECK(got[2], length + 9);
  }
  return verdict();
}
