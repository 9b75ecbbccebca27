// `grainsize` and `num_tasks` split a `taskloop`, and each task starts from new private copies.
#include "parts/check.h"

constexpr int N = 47;
struct Counter {
  int own = 0, *at = &own;
  Counter() = default;
  Counter(const Counter &other) : own(other.own) {}
};

int main(int argc, char **) {
  int places[2][N], tasks = 0, last = 0, ran = 0, sum = 0;
#pragma omp target map(from : places) map(tasks, last, ran, sum)
  {
    int place = 0;
#pragma omp taskloop grainsize(4 + argc) firstprivate(place) lastprivate(last) reduction(+ : sum) shared(places)
    for (int i = 0; i < N; i++)
      places[0][i] = place++, last = 3 * i, sum += i;

    Counter counter;
#pragma omp taskloop num_tasks(6) firstprivate(counter) shared(places)
    for (long i = 2 * N; i > 0; i -= 2)
      places[1][N - i / 2] = (*counter.at)++;

#pragma omp taskloop num_tasks(100) firstprivate(place) reduction(+ : tasks)
    for (int i = 0; i < 9; i++)
      tasks += place++ == 0;

#pragma omp taskloop grainsize(2) firstprivate(place) shared(ran)
    for (unsigned i = 1; i < unsigned(argc); i++)
      ran += ++place;
  }
  int starts = 0;
  for (int i = 0; i < N; i++) {
    const bool endsTask = i + 1 == N || places[0][i + 1] == 0;
    CHECK(!endsTask || (places[0][i] >= 4 && places[0][i] < 9), true);
    starts += places[1][i] == 0;
  }
  CHECK(starts, 6), CHECK(tasks, 9), CHECK(last, 3 * (N - 1)), CHECK(sum, N * (N - 1) / 2), CHECK(ran, 0);

  int marks[N] = {}, *pointer = places[0], count = 0;
#pragma omp target map(marks, pointer[0 : N], count)
#pragma omp parallel master taskloop grainsize(8)
  for (int i = 0; i < N; i++)
    marks[i] = i, pointer[i] = -i, i == 9 ? count = 1 : 0;
  CHECK(marks[N - 1], N - 1), CHECK(places[0][N - 1], 1 - N), CHECK(count, 1);
  return verdict();
}
