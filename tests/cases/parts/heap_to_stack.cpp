#pragma omp declare target
[[gnu::noinline]] void advance(char *flag, double *sum) { *flag = 1, *sum += 2; }
#pragma omp end declare target
