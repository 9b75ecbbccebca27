// More rows than teams, so that the runtime also chooses the size of a team.
#include <cstdio>
#include <vector>

int main() {
  // Above 16 rows for each multiprocessor of an H200. Most rows are empty, to keep emulation short.
  constexpr int rows = 2500, columns = 150;
  std::vector<int> sums(rows), prefixes(columns);
  int *sum = sums.data(), *prefix = prefixes.data();
#pragma omp target teams distribute map(from : sum[0 : rows])
  for (int r = 0; r < rows; r++) {
    int s = r;
#pragma omp parallel for reduction(+ : s)
    for (int c = 0; c < (r % 500 ? 0 : columns); c++)
      s += c;
    sum[r] = s;
  }
#pragma omp target teams distribute map(from : prefix[0 : columns])
  for (int r = 0; r < rows; r++) {
    if (r != rows - 1)
      continue;
    int running = 0;
#pragma omp parallel for reduction(inscan, + : running)
    for (int c = 0; c < columns; c++) {
      running += c;
#pragma omp scan inclusive(running)
      prefix[c] = running;
    }
  }
  int wrong = 0;
  for (int r = 0; r < rows; r++)
    wrong += sum[r] != r + (r % 500 ? 0 : columns * (columns - 1) / 2);
  for (int c = 0; c < columns; c++)
    wrong += prefix[c] != c * (c + 1) / 2;
  std::puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
