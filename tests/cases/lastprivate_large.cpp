// A team's variables of any size have one home, also when teams outnumber the places for them.
#include "parts/check.h"

struct Row {
  int cells[8000];
};
static Row last, table;

int main() {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last) map(last) num_teams(2000)        \
    thread_limit(2)
  for (int i = 0; i < 4000; i++)
    sum += last.cells[7999] = i;
  CHECK(sum, 3999 * 2000);
  CHECK(last.cells[7999], 3999);

  long rows[3];
  table.cells[7999] = 5;
#pragma omp target teams distribute firstprivate(table) map(from : rows) num_teams(2) thread_limit(64)
  for (int row = 0; row < 3; row++) {
    long own = row;
#pragma omp parallel for reduction(+ : own)
    for (int i = 0; i < 100; i++)
      own += table.cells[7900 + i];
    rows[row] = own;
  }
  CHECK(rows[2], 7);

  // The table outlives the reduction, in which a team may wait for another.
  long all = 0;
#pragma omp target teams distribute firstprivate(table) reduction(+ : all) num_teams(40) thread_limit(64)
  for (int row = 0; row < 40; row++) {
    table.cells[0] = row;
    long own = 0;
#pragma omp parallel for reduction(+ : own)
    for (int i = 0; i < 2; i++)
      own += table.cells[7999 * i];
    all += own;
  }
  CHECK(all, 780 + 40 * 5);
  return verdict();
}
