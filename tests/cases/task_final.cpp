// `omp_in_final` holds in a final task and in the tasks that it starts, and nowhere else.
// warpfold-check: source parts/in_final.cpp
#include "parts/check.h"
#include <omp.h>

#pragma omp declare target
int isFinalElsewhere();
#pragma omp end declare target

static int depthOfFinal(int depth, int from) {
  int found = depth;
  if (!omp_in_final()) {
#pragma omp task final(depth + 1 >= from) shared(found)
    found = depthOfFinal(depth + 1, from);
#pragma omp taskwait
  }
  return found;
}

int main() {
  int seen[7] = {-1, -1, -1, -1, -1, -1, -1}, wrong = 0;
#pragma omp target map(seen)
  {
    seen[0] = omp_in_final();
#pragma omp task shared(seen)
    seen[1] = omp_in_final();
#pragma omp task final(true) shared(seen)
    {
#pragma omp task final(false) shared(seen)
      seen[2] = omp_in_final();
#pragma omp parallel num_threads(1)
      seen[3] = omp_in_final();
      seen[4] = isFinalElsewhere();
    }
#pragma omp task final(true) if (seen[0] == 7) shared(seen)
    seen[5] = omp_in_final();
#pragma omp taskwait
    seen[6] = isFinalElsewhere();
  }
  const int expected[] = {0, 0, 1, 0, 1, 1, 0};
  for (int at = 0; at < 7; at++)
    CHECK(seen[at], expected[at]);

#pragma omp target teams distribute parallel for reduction(+ : wrong) num_teams(3) thread_limit(64)
  for (int i = 0; i < 300; i++) {
    int inLoop = 0;
#pragma omp taskloop final(i % 2) shared(inLoop)
    for (int k = 0; k < 1; k++)
      inLoop = omp_in_final();
    wrong += inLoop != i % 2 || omp_in_final();
  }
  CHECK(wrong, 0);

#pragma omp target map(wrong)
  wrong = depthOfFinal(0, 2);
  CHECK(wrong, 2);
  return verdict();
}
