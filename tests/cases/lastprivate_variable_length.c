// An array of run-time length gets the last iteration's value, whichever thread and team ran that.
#include "parts/check.h"

int main(int argc, char **argv) {
  const int length = 4 + argc, longer = 120 * length;
  double small[length];
  int large[longer], last = 0;
#pragma omp target teams distribute parallel for lastprivate(small)
  for (int i = 0; i < 300; i++)
    for (int k = 0; k < length; k++)
      small[k] = i + k;
  CHECK(small[0], 299), CHECK(small[length - 1], 298 + length);

#pragma omp target teams distribute parallel for lastprivate(small, large, last) num_teams(3) thread_limit(33)
  for (int i = 0; i < 250; i++) {
    for (int k = 0; k < length; k++)
      small[k] = -i;
    for (int k = 0; k < longer; k++)
      large[k] = i * k;
    last = i;
  }
  CHECK(small[2], -249), CHECK(large[longer - 1], 249 * (longer - 1)), CHECK(last, 249);

#pragma omp target teams distribute parallel for firstprivate(small) lastprivate(last)
  for (int i = 0; i < 200; i++)
    last = small[1] + i;
  CHECK(last, -50);
  return verdict();
}
