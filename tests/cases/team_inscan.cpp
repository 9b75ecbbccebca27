// An exclusive prefix sum of each row, one team a row, with the OpenMP scan directive.
#include <cstdio>

constexpr int rows = 313, width = 32;
static int in[rows][width], out[rows][width];

int main() {
  for (auto &row : in)
    for (int j = 0; j < width; j++)
      row[j] = j + 2;
#pragma omp target teams distribute map(to : in) map(from : out) thread_limit(width)
  for (int r = 0; r < rows; r++) {
    int running = 0;
#pragma omp parallel for reduction(inscan, + : running)
    for (int j = 0; j < width; j++) {
      out[r][j] = running;
#pragma omp scan exclusive(running)
      running += in[r][j];
    }
  }
  int bad = 0;
  for (int r = 0; r < rows; r++)
    for (int j = 0, want = 0; j < width; want += in[r][j++])
      bad += out[r][j] != want;
  std::printf("%s %d of %d values wrong, out[0][3] = %d, want 9\n", bad ? "FAIL" : "PASS", bad, rows * width,
              out[0][3]);
  return bad != 0;
}
