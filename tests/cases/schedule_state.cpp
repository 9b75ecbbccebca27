// What a static schedule promises a thread still holds when iterations carry state, in every form of loop.
#include "parts/check.h"
#include <omp.h>

struct Walk {
  long last = -1, strays = 0;
  // Counts an iteration that is neither the copy's first nor `step` after the one before.
  void visit(long i, long step) { strays += last >= 0 && i != last + step, last = i; }
};
#pragma omp declare reduction(+ : Walk : omp_out.strays += omp_in.strays)

enum { n = 9001, teams = 3, most = 1024 };
long cells[teams * most];

int teamSize() {
  int threads = 0;
#pragma omp target parallel map(threads)
  if (omp_get_thread_num() == 0)
    threads = omp_get_num_threads();
  return threads;
}

int main() {
  const int threads = teamSize();
  long strays = 0, sum = 0;

  // In the reduction variable itself.
  Walk dealt, blocks, rows;
#pragma omp target teams distribute parallel for schedule(static, 1) reduction(+ : dealt) num_teams(teams)
  for (int i = 0; i < n; i++)
    dealt.visit(i, omp_get_num_threads());
#pragma omp target teams distribute parallel for schedule(static) reduction(+ : blocks, sum) num_teams(teams)
  for (unsigned long i = 0; i < n; i++)
    blocks.visit(i, 1), sum += i;
#pragma omp target parallel for schedule(static, 1) reduction(+ : rows) map(rows)
  for (int i = 0; i < n; i++)
    rows.visit(i, threads);
  CHECK(dealt.strays + blocks.strays + rows.strays, 0);
  CHECK(sum, n * (n - 1L) / 2);

  // In a number that is only ever assigned.
  long latest = -1;
#pragma omp target parallel for schedule(static, 1) reduction(max : latest) map(latest)
  for (int i = 0; i < n; i++)
    latest = i < threads || latest == i - threads ? i : 2 * n;
  CHECK(latest, n - 1);

  // In a firstprivate variable, which each chunk of a team starts anew.
  int at = -1;
#pragma omp target teams distribute parallel for schedule(static, 1) firstprivate(at) reduction(+ : strays)            \
    num_teams(teams)
  for (int i = 0; i < n; i++) {
    at = at < 0 ? i : at + omp_get_num_threads();
    strays += at != i;
  }
  CHECK(strays, 0);

  // In a private variable that a thread sets in the iteration that it knows to be its first.
#pragma omp target parallel for schedule(static, 1) private(at) reduction(+ : strays) map(strays)
  for (int i = 0; i < n; i++) {
    if (i < threads)
      at = i;
    strays += at != i;
    at += threads;
  }
  CHECK(strays, 0);

  // In the bytes of a private variable that an iteration does not overwrite before it reads them.
  unsigned previous = ~0u << 9;
  int runs = 0;
#pragma omp target parallel for schedule(static) reduction(+ : runs) firstprivate(previous) map(runs)
  for (int i = 0; i < n; i++) {
    *reinterpret_cast<unsigned char *>(&previous) = 0;
    runs += (previous >> 8) + 1 != unsigned(i);
    previous = i << 8;
  }
  CHECK(runs <= threads, true);

  // In memory that the schedule gives to one thread.
#pragma omp target parallel for schedule(static, 1) reduction(+ : strays) map(strays, cells)
  for (int i = 0; i < n; i++)
    strays += cells[i % threads]++ != i / threads;
  CHECK(strays, 0);
  const int run = 24;
#pragma omp target parallel for schedule(static) reduction(+ : strays) map(strays, cells)
  for (int i = 0; i < run * threads; i++) {
    strays += i % run != 0 && cells[i / run] != i - 1;
    cells[i / run] = i;
  }
  CHECK(strays, 0);

  // With state, loops of every length still run each iteration once.
  for (int length = 0; length < 1200; length += 1 + length / 2) {
    long dealtSum = 0, runSum = 0, seen = 0;
#pragma omp target teams distribute parallel for firstprivate(seen) reduction(+ : dealtSum) num_teams(5)               \
    thread_limit(33)
    for (int i = length; i > 0; i--)
      dealtSum += i + (++seen < 0);
#pragma omp target teams distribute parallel for schedule(static) firstprivate(seen) reduction(+ : runSum)             \
    num_teams(5) num_threads(length % 7 + 1)
    for (unsigned i = 1; i <= unsigned(length); i++)
      runSum += i + (++seen < 0);
    CHECK(dealtSum, length * (length + 1) / 2);
    CHECK(runSum, dealtSum);
  }
  return verdict();
}
