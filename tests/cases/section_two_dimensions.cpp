// A reduction over a 3 x 3 tensor written as a two-dimensional section with constant bounds.
#include <cstdio>

int main() {
  const int atoms = 500;
  long stress[3][3] = {}, want[3][3] = {};
#pragma omp target teams distribute parallel for map(tofrom : stress) reduction(+ : stress[0 : 3][0 : 3])
  for (int a = 0; a < atoms; a++)
    for (int r = 0; r < 3; r++)
      for (int c = 0; c < 3; c++)
        stress[r][c] += (a + r) * (c + 1);
  int bad = 0;
  for (int r = 0; r < 3; r++)
    for (int c = 0; c < 3; c++) {
      for (int a = 0; a < atoms; a++)
        want[r][c] += (a + r) * (c + 1);
      bad += stress[r][c] != want[r][c];
    }
  std::printf("%s got %ld %ld, want %ld %ld\n", bad ? "FAIL" : "PASS", stress[0][0], stress[2][2], want[0][0],
              want[2][2]);
  return bad != 0;
}
