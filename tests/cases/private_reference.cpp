// Clang gives the team's private copy of a reference, or of a member, only the 8 bytes of a pointer.
// warpfold-check: source parts/series.cpp
#include "parts/check.h"

constexpr int width = 100, n = 999;
struct Row {
  long x[width];
};

static void fill(long *x, long first) {
  for (int k = 0; k < width; k++)
    x[k] = first + k;
}
static void fillRow(Row *row, long first) { fill(row->x, first); }

static void lastStructure(Row &row) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(row) map(row)
  for (int i = 0; i < n; i++) {
    fill(row.x, i);
    sum += row.x[1];
  }
  CHECK(row.x[width - 1], n + width - 2);
  CHECK(sum, n * (n + 1) / 2);
}

static void lastArray(long (&x)[width]) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(x) map(x)
  for (int i = 0; i < n; i++) {
    fill(x, 2 * i);
    sum += x[0];
  }
  CHECK(x[width - 1], 2 * n + width - 3);
  CHECK(sum, n * (n - 1));
}

struct Holder {
  Row row;

  void lastMember() {
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(row) map(this[ : 1])
    for (int i = 0; i < n; i++) {
      fill(row.x, 3 * i);
      sum += row.x[0];
    }
    CHECK(sum, 3 * n * (n - 1) / 2);
  }
};

static void sharedWithRegion(Row &row) {
  long sum = 0;
#pragma omp target map(sum)
#pragma omp teams distribute reduction(+ : sum) private(row) num_teams(3)
  for (int j = 0; j < 9; j++) {
    fill(row.x, j);
#pragma omp parallel for reduction(+ : sum)
    for (int k = 0; k < width; k++)
      sum += row.x[k];
  }
  CHECK(sum, 36 * width + 9 * width * (width - 1) / 2);
}

// Only the callee states the size.
static void addressTaken(Row &row) {
  long sum = 0;
#pragma omp target map(sum)
#pragma omp teams distribute reduction(+ : sum) private(row) num_teams(3)
  for (int j = 0; j < 9; j++) {
    fillRow(&row, j);
#pragma omp parallel for reduction(+ : sum)
    for (int k = 0; k < width; k++)
      sum += j;
  }
  CHECK(sum, 36 * width);
}

#pragma omp begin declare target
long seriesIn(long *x, int count, long first);
#pragma omp end declare target

// No code of this file states the size.
static void sizeElsewhere(Row &row, Row &other) {
  long sum = 0;
#pragma omp target map(sum)
#pragma omp teams distribute reduction(+ : sum) private(row, other) num_teams(3)
  for (int j = 0; j < 9; j++) {
    seriesIn(reinterpret_cast<long *>(&row), width, j + 1);
    seriesIn(reinterpret_cast<long *>(&other), width, -1000);
    const long before = seriesIn(reinterpret_cast<long *>(&row), width, 0);
#pragma omp parallel for reduction(+ : sum)
    for (int k = 0; k < 1; k++)
      sum += before;
  }
  CHECK(sum, 45 * width + 9 * width * (width - 1) / 2);
}

int main() {
  Holder holder{};
  lastStructure(holder.row);
  lastArray(holder.row.x);
  holder.lastMember();
  sharedWithRegion(holder.row);
  addressTaken(holder.row);
  Row other;
  sizeElsewhere(holder.row, other);
  return verdict();
}
