// An untied task destroys each of its copies once.
#include "parts/check.h"

#pragma omp declare target
int alive;
#pragma omp end declare target

struct Counted {
  int value = 3;
  Counted() { alive++; }
  Counted(const Counted &other) : value(other.value) { alive++; }
  ~Counted() { alive--; }
};

int main() {
  long sum = 0;
  int left = -1;
#pragma omp target map(sum, left)
  {
    {
      Counted counted;
#pragma omp taskgroup task_reduction(+ : sum)
      for (int i = 0; i < 4; i++)
#pragma omp task untied firstprivate(counted) in_reduction(+ : sum)
      {
        Counted local;
        sum += counted.value;
#pragma omp taskyield
        sum += i;
      }
    }
    left = alive;
  }
  CHECK(sum, 18), CHECK(left, 0);
  return verdict();
}
