// Two kernels call one helper from their sequential code, and only one of them reduces.
#include <cstdio>
inline void weight(int row, double *w) { *w = row + 1; }
int main() {
  double a[4][100], out[4];
#pragma omp target teams distribute num_teams(4) map(from : a)
  for (int row = 0; row < 4; ++row) {
    double w;
    weight(row, &w);
#pragma omp parallel for
    for (int i = 0; i < 100; ++i)
      a[row][i] = w;
  }
#pragma omp target teams distribute num_teams(4) map(to : a) map(from : out)
  for (int row = 0; row < 4; ++row) {
    double w, sum = 0;
    weight(row, &w);
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 100; ++i)
      sum += w * a[row][i];
    out[row] = sum;
  }
  const bool ok = out[0] == 100 && out[3] == 1600;
  std::printf("%s got %g %g, want 100 1600\n", ok ? "PASS" : "FAIL", out[0], out[3]);
  return !ok;
}
