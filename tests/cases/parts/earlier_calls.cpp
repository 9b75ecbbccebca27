#pragma omp declare target
[[gnu::noinline]] void raiseElsewhere(long *most, const long *next) {
  if (const long x = *next; x >= *most)
    *most = x;
}
#pragma omp end declare target
