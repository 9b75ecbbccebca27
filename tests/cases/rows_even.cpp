// Rows that all have one length, which is known only at run time: around each number of lanes and each size of batch.
#include "parts/check.h"
#include <algorithm>
#include <cmath>
#include <vector>

#define MAPS map(x[:rows * n + 1], out[:rows + 1])

void summed(int rows, int n, double *x, double *out) {
#pragma omp target teams distribute MAPS
  for (int r = 0; r < rows; r++) {
    double sum = out[r];
#pragma omp parallel for reduction(+ : sum)
    for (int c = 0; c < n; c++)
      sum += x[r * n + c] * (c + 1);
    out[r] = sum;
  }
}

// The block is not whole warps.
void looped(int rows, int n, double *x, double *out) {
#pragma omp target teams loop thread_limit(80) MAPS
  for (unsigned long r = 0; r < rows; r++) {
    double sum = out[r];
#pragma omp loop reduction(+ : sum)
    for (long c = 0; c < n; c++)
      sum += x[r * n + c] * (c + 1);
    out[r] = sum;
  }
}

// The body has branches, and a load that only some iterations may make.
void heavy(int rows, int n, double *x, double *out) {
#pragma omp target teams distribute MAPS
  for (int r = 0; r < rows; r++) {
    double sum = out[r];
#pragma omp parallel for reduction(+ : sum)
    for (int c = 0; c < n; c++) {
      const double value = x[r * n + c], *again = value > 0 ? x + r * n + c : nullptr;
      if (std::exp(value) > 2)
        sum += *again * (c + 1);
    }
    out[r] = sum;
  }
}

// The second loop reads what other threads have written in the first. The length is in memory.
void stored(int rows, int n, double *x, double *out) {
  const int *length = &n;
#pragma omp target teams distribute thread_limit(96) MAPS map(to : length[ : 1])
  for (int r = 0; r < rows; r++) {
    const int count = *length;
#pragma omp parallel for
    for (int c = 0; c < count; c++)
      x[r * count + c] *= c + 1;
#pragma omp parallel for reduction(+ : out[r])
    for (int c = count - 1; c >= 0; c--)
      out[r] += x[r * count + c];
  }
}

void rounded(int rows, int n, double *x, double *out) {
#pragma omp target teams distribute MAPS
  for (int r = 0; r < rows; r++) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int c = 0; c < n; c++)
      sum += 1 / float(x[r * n + c] + 3);
    out[r] = sum;
  }
}

using Kernel = void(int rows, int n, double *x, double *out);

double sample(unsigned at) { return at * 2654435761u >> 29; }

std::vector<double> run(Kernel kernel, int rows, int n) {
  std::vector<double> x(rows * n + 1), out(rows + 1, 5);
  for (unsigned at = 0; at < x.size(); at++)
    x[at] = sample(at);
  kernel(rows, n, x.data(), out.data());
  return out;
}

void checkAll(int rows, int n) {
  std::vector<double> wanted(rows + 1, 5);
  for (int at = 0; at < rows * n; at++)
    wanted[at / n] += sample(at) * (at % n + 1);
  for (Kernel *kernel : {summed, looped, heavy, stored})
    CHECK(run(kernel, rows, n) == wanted, true);
}

// Only a lone row may change the length. With no rows, nothing may read it.
int changesLength(int rows, int *length) {
#pragma omp target teams distribute map(length[ : rows])
  for (int r = 0; r < rows; r++) {
    int sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int c = 0; c < *length; c++)
      sum += c;
    *length = sum;
  }
  return rows ? *length : 0;
}

int main() {
  for (const int n : {0, 1, 4, 7, 16, 25, 40, 100})
    checkAll(301, n);
  checkAll(9001, 2);
  checkAll(70, 330);
  checkAll(3, 2100);
  checkAll(1, 50);
  CHECK(run(rounded, 301, 75) == run(rounded, 301, 75), true);
  int length = 100;
  CHECK(changesLength(1, &length), 4950);
  CHECK(changesLength(0, nullptr), 0);
  return verdict();
}
