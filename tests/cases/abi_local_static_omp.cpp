// Many threads race to a function-local static. It is constructed once, and none of them sees it half built.
#include "parts/local_static.h"
#include <cstdio>

int main() {
  int got[threads] = {}, constructed = 0, wrong = 0;
  for (int launch = 0; launch < 2; ++launch) {
#pragma omp target teams distribute parallel for map(from : got) map(tofrom : constructed)
    for (int i = 0; i < threads; ++i)
      got[i] = look_up(i, &constructed);
    for (int i = 0; i < threads; ++i)
      wrong += got[i] != expected(i);
  }
  const bool ok = wrong == 0 && constructed == 2;
  std::printf("%s %d wrong, %d constructed, want 2\n", ok ? "PASS" : "FAIL", wrong, constructed);
  return !ok;
}
