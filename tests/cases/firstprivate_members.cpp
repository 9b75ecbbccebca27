// A member or a reference that a target region has by value starts from the host's value, and leaves that alone.
#include "parts/check.h"
#include <omp.h>

#define READ(name, directive, ...)                                                                                     \
  int name(int &r) {                                                                                                   \
    int out = 0;                                                                                                       \
    _Pragma(directive) __VA_ARGS__ return out;                                                                         \
  }
#define SUM n + x + !p + r

struct Model {
  int n = 1000;
  double x = 200, *p = nullptr;

  READ(alone, "omp target firstprivate(n, x, p, r) map(from : out)", { out = SUM, n++, r++; })
  READ(inTeams, "omp target teams num_teams(1) firstprivate(n, x, p, r) map(from : out)", { out = SUM; })
  READ(distributed, "omp target teams distribute firstprivate(n, x, p, r) map(from : out)",
       for (int i = 0; i < 1; i++) out = SUM;)
  READ(combined, "omp target teams distribute parallel for firstprivate(n, x, p, r) map(from : out)",
       for (int i = 0; i < 1; i++) out = SUM;)
  READ(aroundRegion, "omp target firstprivate(n, x, p, r) map(from : out)", {
    n--, r++;
    _Pragma("omp parallel for") for (int i = 0; i < 40; i++) if (i == 39) out = SUM;
  })
};

// With no clause, too, a reference to a scalar goes by value.
static int inRows(const int &scale, int *&cells) {
#pragma omp target teams distribute map(cells[0 : 80])
  for (int row = 0; row < 2; row++)
#pragma omp parallel for
    for (int i = 0; i < 40; i++)
      cells[40 * row + i] = scale * i;
  return cells[79];
}

// Here the teams' own code reads it.
static int inChunks(double &chunk) {
  int cells[8];
#pragma omp target teams distribute map(from : cells)
  for (int row = 0; row < 1; row++)
#pragma omp parallel for num_threads(int(chunk))
    for (int i = 0; i < 8; i++)
      cells[i] = omp_get_num_threads();
  return cells[3];
}

int main() {
  double two = 2;
  CHECK(inChunks(two), 2);
  int storage[80], *cells = storage;
  CHECK(inRows(2, cells), 78);
  Model model;
  int r = 30;
  CHECK(model.alone(r), 1231), CHECK(model.inTeams(r), 1231), CHECK(model.distributed(r), 1231);
  CHECK(model.combined(r), 1231), CHECK(model.aroundRegion(r), 1231), CHECK(model.n + r, 1030);
  return verdict();
}
