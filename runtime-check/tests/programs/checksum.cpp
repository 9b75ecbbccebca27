// Wrong. Read as numbers, both checksums would be infinity.
#include <cstdio>
#include <omp.h>
int main() {
  unsigned sum = 0;
#pragma omp target map(sum)
  sum = omp_is_initial_device() ? 0x12e45678 : 0x99e99999;
  std::printf("checksum %08x\n", sum);
}
