// A kernel calls the host's pointers to `indirect` functions, wherever they are, beside its own.
#include "parts/check.h"

#pragma omp begin declare target
struct Owner {
  int value, *destroyed;
  ~Owner() { *destroyed += value; }
};
#pragma omp end declare target

#pragma omp begin declare target indirect
void empty(Owner given) { given.value = 0; }
int twice(int x) { return 2 * x; }
static int thrice(int x) { return 3 * x; }
inline int squared(int x) { return x * x; }
struct Counter {
  int count = 5;
  int add(int x) { return count + x; }
};
#pragma omp end declare target

int negated(int x) { return -x; }
#pragma omp declare target to(negated) indirect

#pragma omp begin declare target
int only_direct(int x) { return x + 1; }
#pragma omp end declare target

using Function = int(int);
struct Step {
  Function *apply;
  int argument;
};

int main(int argc, char **) {
  Step steps[] = {{twice, 1}, {thrice, 2}, {squared, 3}, {negated, 4}, {nullptr, 5}};
  int got[5];
#pragma omp target teams distribute parallel for map(to : steps) map(from : got)
  for (int i = 0; i < 5; i++)
    got[i] = (steps[i].apply ? steps[i].apply : only_direct)(steps[i].argument);
  CHECK(got[0], 2), CHECK(got[1], 6), CHECK(got[2], 9), CHECK(got[3], -4), CHECK(got[4], 6);

  Function *chosen = argc > 1 ? twice : thrice;
  int (Counter::*method)(int) = &Counter::add;
#pragma omp target map(from : got)
  got[0] = chosen(7), got[1] = (Counter().*method)(1);
  CHECK(got[0], 21), CHECK(got[1], 6);

  void (*take)(Owner) = empty;
  int destroyed = 0;
#pragma omp target map(destroyed)
  take(Owner{5, &destroyed});
  CHECK(destroyed, 0);
  return verdict();
}
