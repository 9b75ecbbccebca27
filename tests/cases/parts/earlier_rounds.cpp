#pragma omp declare target
int advanceElsewhere(unsigned long *cursor, unsigned long *range) {
  const unsigned long at = cursor[0]++;
  if (at >= cursor[1])
    return 0;
  range[0] = 3 * at, range[1] = 3 * at + 3;
  return 1;
}
#pragma omp end declare target
