#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <typeinfo>

using u64 = unsigned long;
#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#include <omp.h>
#define BOTH
#endif

#pragma omp begin declare target
// Objects of tracked types that are constructed and not yet destroyed.
long live;
BOTH inline u64 mix(u64 x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  return x ^ x >> 29;
}
BOTH __attribute__((noinline)) u64 mix_out_of_line(u64 x) { return mix(x); }
#pragma omp end declare target

// Hides a constant from the optimiser.
template <class T> T opaque(T value) {
  volatile T copy = value;
  return copy;
}

// `compute` fills `count` results on the device, and `serial` fills them in plain C++.
int verdict(u64 seed, long count, void (*compute)(u64 *), void (*serial)(u64 *)) {
  printf("START %lu\n", seed);
  fflush(stdout);
  u64 *got = static_cast<u64 *>(calloc(2 * count, sizeof(u64))), *want = got + count;
  serial(want);
  compute(got);
  long at = 0;
  while (at < count && got[at] == want[at])
    at++;
  if (at < count)
    printf("FAIL %lu result %ld of %ld is %ld, want %ld\n", seed, at, count, got[at], want[at]);
  else
    printf("PASS %lu\n", seed);
  fflush(stdout);
  free(got);
  return at < count;
}

// With no arguments every program runs; otherwise those whose seeds are given.
bool chosen(u64 seed, int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (strtoul(argv[i], nullptr, 10) == seed)
      return true;
  return argc == 1;
}
