// An object is reduced across teams whose regions read a temporary on an inline function's stack.
#include "parts/check.h"
struct Total {
  long value = 0;
  ~Total() { value = -1; }
};
#pragma omp declare reduction(+ : Total : omp_out.value += omp_in.value) initializer(omp_priv = Total())
template <class F> void forEach(int n, const F &f) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    f(i);
}
inline void fill(int *row, int n, int value) {
  forEach(n, [=](int i) { row[i] = value; });
}
enum { rows = 4, n = 100 };
int cells[rows * n];
int main() {
  Total total;
#pragma omp target teams distribute reduction(+ : total) map(cells)
  for (int row = 0; row < rows; row++) {
    fill(cells + row * n, n, row + 1);
    total.value += cells[row * n + n - 1];
  }
  CHECK(total.value, 10);
  return verdict();
}
