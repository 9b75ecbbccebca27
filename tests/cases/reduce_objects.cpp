// Objects of every size and alignment, alone, in arrays and in sections.
#include "parts/check.h"
#include "parts/tracked.h"

template <int Words, int Align> void sized(int teams, int threads) {
  using T = Tracked<Words, Align>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in)) initializer(omp_priv = T())
  const int n = 2 * Words + 501;
  T t;
#pragma omp target teams distribute parallel for reduction(+ : t) num_teams(teams) thread_limit(threads)
  for (int i = 0; i < n; i++)
    t.value[i % Words]++;
  CHECK(t.value[0], (n + Words - 1) / Words);
  CHECK(t.value[Words - 1], n / Words);
  // In a generic kernel the runtime allocates the team's copy.
#pragma omp target teams distribute reduction(+ : t) num_teams(3) thread_limit(1)
  for (int i = 0; i < 5; i++)
    t.value[0]++;
  CHECK(t.value[0], (n + Words - 1) / Words + 5);
}

// Too large for shared memory, but free to move as bytes.
struct Table {
  double cell[2500];
};
inline void merge(Table &into, const Table &from) {
  for (int k = 0; k < 2500; k++)
    into.cell[k] += from.cell[k];
}
#pragma omp declare reduction(+ : Table : merge(omp_out, omp_in)) initializer(omp_priv = Table{})

struct Tally {
  long count = 0;
  virtual long weight() const { return count; }
  virtual ~Tally() {}
};
#pragma omp declare reduction(+ : Tally : omp_out.count += omp_in.weight())

using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

int main() {
  sized<1, 8>(2100, 3);
  sized<3, 64>(5, 100);
  sized<40, 8>(40, 33);
  sized<2, 512>(6, 40);
  sized<900, 8>(3, 33);
  sized<7000, 8>(3, 20);
  // More teams than the arena has entries.
  sized<7000, 8>(40, 2);

  Table table{};
  Tally tally;
#pragma omp target teams distribute parallel for reduction(+ : table) num_teams(3) thread_limit(70)
  for (int i = 0; i < 5000; i++)
    table.cell[i % 2500] += i;
#pragma omp target teams distribute parallel for reduction(+ : tally) num_teams(7)
  for (int i = 0; i < 5000; i++)
    tally.count += 2;
  CHECK(table.cell[2499], 2499 + 4999);
  CHECK(tally.count, 10000);

  T whole[3], grid[2][2], part[6];
  char letters[5] = {};
  float peak = -1;
#pragma omp target teams distribute parallel for num_teams(4) reduction(+ : whole, grid, part[2 : 3], letters)         \
    reduction(max : peak) map(part)
  for (int i = 0; i < 600; i++) {
    whole[i % 3].value[0]++;
    grid[i % 2][1].value[0] += 2;
    part[2 + i % 3].value[0] += 3;
    letters[i % 5]++;
    peak = i > peak ? i : peak;
  }
  CHECK(whole[2].value[0], 200);
  CHECK(grid[1][1].value[0], 600);
  CHECK(grid[1][0].value[0], 0);
  CHECK(part[4].value[0], 600);
  CHECK(part[1].value[0] + part[5].value[0], 0);
  CHECK(letters[4], 120);
  CHECK(peak, 599);
  CHECK(trackedProblems(), 0);
  return verdict();
}
