// `target update` moves just the elements of a section that has a stride, or a part of each row.
#include "parts/check.h"
#include <string.h>

#define PRAGMA(text) _Pragma(#text)
// Moves a section of the 48 `cells` to the device and, with other values, back. `inside` says which cell `i` it has.
#define TRY(cells, section, inside, ...)                                                                               \
  {                                                                                                                    \
    int *const flat = cells;                                                                                           \
    memset(flat, 0, 48 * sizeof *flat);                                                                                \
    PRAGMA(omp target data map(flat [0:48])) {                                                                         \
      for (int i = 0; i < 48; i++)                                                                                     \
        flat[i] = i + 1;                                                                                               \
      PRAGMA(omp target update to(section) __VA_ARGS__)                                                                \
      PRAGMA(omp taskwait)                                                                                             \
      for (int i = 0; i < 48; i++)                                                                                     \
        flat[i] = -1;                                                                                                  \
      PRAGMA(omp target update from(section) __VA_ARGS__)                                                              \
      PRAGMA(omp taskwait)                                                                                             \
      for (int i = 0; i < 48; i++)                                                                                     \
        CHECK(flat[i], (inside) ? i + 1 : -1);                                                                         \
    }                                                                                                                  \
    for (int i = 0; i < 48; i++)                                                                                       \
      CHECK(flat[i], (inside) ? i + 1 : 0);                                                                            \
  }

struct Grid {
  int count, cells[6][8], *pointer;

  void columns(int n) {
    TRY(cells[0], cells [0:6][n], i % 8 == n)
    TRY(pointer, pointer [1:n:n], i % n == 1 && i < n * n)
  }
};

template <int Stride> void everyOther(int (&row)[48]) {
  TRY(row, row [5:(48 - 5 + Stride - 1) / Stride:Stride], i >= 5 && i % Stride == 5 % Stride)
}

int main(int two, char **) {
  two++;
  int row[48], matrix[6][8], cube[2][4][6], (*rows)[8] = matrix, varying[3 * two][4 * two];
  TRY(row, row [3:4:2], i >= 3 && i < 10 && i % 2)
  TRY(row, row [3:two - 2:2], false)
  TRY(row, row [0:8:two], i < 16 && i % 2 == 0, nowait)
  TRY(row, row [0:8:2], false, if (two == 3))
  TRY(matrix[0], matrix [1:2] [1:3], i / 8 % 3 && i < 24 && i % 8 >= 1 && i % 8 < 4)
  TRY(matrix[0], matrix [1:2:2][:], i / 8 == 1 || i / 8 == 3)
  TRY(matrix[0], matrix[2] [1:3:two], i == 17 || i == 19 || i == 21)
  TRY(matrix[0], rows [0:6] [0:two], i % 8 < 2, depend(inout : rows) nowait)
  TRY(matrix[0], rows [1:2] [0:4 * two], i >= 8 && i < 24)
  TRY(varying[0], varying [0:3:2] [6:], i / 8 % 2 == 0 && i % 8 >= 6)
  TRY(cube[0][0], cube [0:2] [1:2:2], i / 6 % 2)
  TRY(cube[0][0], cube [0:2][:][5], i % 6 == 5)
  everyOther<4>(row);

  Grid grid;
  grid.pointer = row;
  grid.columns(3);

  // More pieces than one call takes, beside a plain item.
  int wide[600] = {}, flag = 0;
#pragma omp target data map(wide, flag)
  {
    flag = 1;
    for (int &cell : wide)
      cell = 1;
#pragma omp target update to(present : wide[0 : 300 : 2], flag)
#pragma omp target map(alloc : flag)
    flag += wide[0] + wide[1];
  }
  CHECK(flag, 2), CHECK(wide[598], 1), CHECK(wide[599], 0);
  return verdict();
}
