// One integer sum under many team and thread counts, in combined and in split (generic-mode) form.
#include <cstdio>
#include <initializer_list>

int main() {
  const long n = 50021, want = n * (n - 1) / 2;
  int bad = 0, tried = 0;
  for (int teams : {1, 2, 33, 132, 1025, 5000})
    for (int threads : {1, 7, 32, 33, 100, 128, 1000}) {
      long combined = 0, split = 0;
#pragma omp target teams distribute parallel for reduction(+ : combined) num_teams(teams) thread_limit(threads)
      for (long i = 0; i < n; i++)
        combined += i;
#pragma omp target teams distribute reduction(+ : split) num_teams(teams) thread_limit(threads)
      for (long row = 0; row < n; row += 100) {
        long part = 0;
        const long end = row + 100 < n ? row + 100 : n;
#pragma omp parallel for reduction(+ : part)
        for (long i = row; i < end; i++)
          part += i;
        split += part;
      }
      tried++;
      if (combined != want || split != want) {
        if (bad++ < 3)
          std::printf("%d teams x %d threads: %ld and %ld, want %ld\n", teams, threads, combined, split, want);
      }
    }
  std::printf("%s %d of %d shapes wrong\n", bad ? "FAIL" : "PASS", bad, tried);
  return bad != 0;
}
