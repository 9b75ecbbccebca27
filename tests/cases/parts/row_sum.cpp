// The region reads a lambda that clang keeps on the caller's stack.
#pragma omp begin declare target
template <class F> static double each(int n, const F &f) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += f(i);
  return sum;
}

double rowSum(const double *x, int n) {
  return each(n, [=](int i) { return 2 * x[i]; });
}
#pragma omp end declare target
