// A nested region reduces into an element whose reduction is declared for its second base.
#include "parts/check.h"
#include <stdlib.h>
struct Tag {
  long tag[4] = {};
};
struct Sum {
  long value = 0;
};
struct Row : Tag, Sum {};
#pragma omp declare reduction(+ : Sum : omp_out.value += omp_in.value) initializer(omp_priv = Sum())
enum { n = 64 };
static void addUp(Row &row) {
#pragma omp parallel for reduction(+ : row)
  for (int i = 0; i < 10; i++)
    row.value += i;
}
int main() {
  Row *rows = new Row[n];
#pragma omp target parallel for map(rows[ : n])
  for (int r = 0; r < n; r++) {
    addUp(rows[r]);
    rows[r].tag[0] = r;
  }
  for (int r = 0; r < n; r++)
    CHECK(rows[r].value, 45), CHECK(rows[r].tag[0], r);
  return verdict();
}
