// OpenMP kernels for the cases in this folder. Parameters follow the order in which a region first uses them.

// faults/ plants mistakes through these.
#ifndef IDENTITY
#define IDENTITY 0
#endif
#ifndef EXTRA_ROWS
#define EXTRA_ROWS 0
#endif

void sum(long n, double &total, const double *x) {
#pragma omp target teams distribute parallel for reduction(+ : total) is_device_ptr(x)
  for (long i = 0; i < n; i++)
    total += x[i];
}

// 12 bytes with 4-byte alignment.
struct Triple {
  int a, b, c;
};
#pragma omp declare reduction(add:Triple : omp_out.a += omp_in.a, omp_out.b += omp_in.b, omp_out.c += omp_in.c)        \
    initializer(omp_priv = Triple{0, IDENTITY, 0})

void triple(int n, Triple &total, const int *x) {
#pragma omp target teams distribute parallel for reduction(add : total) is_device_ptr(x)
  for (int i = 0; i < n; i++) {
    total.a += x[i];
    total.b += 1;
    total.c -= x[i];
  }
}

void row_sums(int rows, int width, const long *x, long *sums) {
#pragma omp target teams distribute is_device_ptr(x, sums)
  for (int row = 0; row < rows + EXTRA_ROWS; row++) {
    long part = 0;
#pragma omp parallel for reduction(+ : part)
    for (int column = 0; column < width; column++)
      part += x[row * width + column];
    sums[row] = part;
  }
}
