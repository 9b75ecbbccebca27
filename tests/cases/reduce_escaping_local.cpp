// A construct that is not outlined reduces a local variable whose address is taken.
#include "parts/check.h"
#include <algorithm>

#pragma omp declare target
void add(long &sum, long by) { sum += by; }

long orphaned() {
  long sum = 100;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < 10; i++)
    add(sum, i);
  return sum;
}
#pragma omp end declare target

int main() {
  long inSimd[4], inLoop[4], inFunction[4], top = 0, nested = 7, combined = 7, inThreads = 7;
#pragma omp target teams distribute num_teams(2) reduction(max : top)
  for (int row = 0; row < 4; row++) {
    long first = 100, second = 100;
#pragma omp simd reduction(+ : first)
    for (int i = 0; i < 10; i++)
      first += i * row;
#pragma omp loop bind(thread) reduction(+ : second)
    for (int i = 0; i < 10; i++)
      second += i * row;
    inSimd[row] = first, inLoop[row] = second, inFunction[row] = orphaned();
    top = std::max(top, std::max(first, second));
  }
  for (int row = 0; row < 4; row++) {
    CHECK(inSimd[row], 100 + 45 * row);
    CHECK(inLoop[row], 100 + 45 * row);
    CHECK(inFunction[row], 145);
  }
  CHECK(top, 100 + 45 * 3);

#pragma omp target teams distribute num_teams(2) reduction(+ : nested)
  for (int row = 0; row < 4; row++) {
#pragma omp parallel for reduction(+ : nested)
    for (int i = 0; i < 10; i++)
      nested += i;
#pragma omp simd reduction(+ : nested)
    for (int i = 0; i < 10; i++)
      add(nested, i);
  }
  CHECK(nested, 7 + 8 * 45);

#pragma omp target teams distribute simd num_teams(2) reduction(+ : combined)
  for (int i = 0; i < 10; i++)
    add(combined, i);
  CHECK(combined, 7 + 45);

#pragma omp target teams distribute parallel for num_teams(2) thread_limit(8) reduction(+ : inThreads)
  for (int row = 0; row < 20; row++) {
    long own = 1;
#pragma omp simd reduction(+ : own)
    for (int i = 0; i < 10; i++)
      add(own, i);
    inThreads += own;
  }
  CHECK(inThreads, 7 + 20 * 46);
  return verdict();
}
