// A callee works on the very object that its caller constructs and destroys, in OpenMP.
#include "parts/by_value.h"
#include <cstdio>

int main(int argc, char **) {
  int got = 0;
#pragma omp target map(from : got)
  got = pass_around(argc + 1);
  std::printf("%s got %d, want %d\n", got == want ? "PASS" : "FAIL", got, want);
  return got != want;
}
