// Fills an array whose size its callers never state. If `first` is 0, gives the sum that it held before.
#pragma omp begin declare target
long seriesIn(long *x, int count, long first) {
  long before = 0;
  for (int k = 0; k < count; k++) {
    before += first == 0 ? x[k] : 0;
    x[k] = first + k;
  }
  return before;
}
#pragma omp end declare target
