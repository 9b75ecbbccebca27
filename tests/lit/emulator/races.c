// A forgotten clause is named. With the clauses nothing is reported, not even the stock runtime's own races.
// RUN: for level in -O0 -O3 "-O2 -foffload-lto"; do \
// RUN:   %emu_omp_c $level -gline-tables-only -D'CLAUSE(op, x)=map(x)' %s -o %t || exit; \
// RUN:   %emu_run %t 2>&1 | FileCheck %s || exit; \
// RUN:   %emu_omp_c $level -gline-tables-only -D'CLAUSE(op, x)=reduction(op : x)' %s -o %t || exit; \
// RUN:   %emu_run WARPFOLD_EMULATOR_SEED=1 %t 2>&1 | count 0 || exit; \
// RUN: done
int main(void) {
  long sum = 0, bits = 0;
  double product = 1, x[3000];
  int found = 0;
  // CHECK: race: {{.*}}races.c:[[@LINE+3]] {{.*}} add `reduction(+ : ...)`
#pragma omp target teams distribute parallel for CLAUSE(+, sum) map(x)
  for (int i = 0; i < 3000; i++)
    sum += i, x[i] = i;
  // CHECK: race: {{.*}}races.c:[[@LINE+3]] {{.*}} add `reduction(* : ...)`
#pragma omp target parallel for CLAUSE(*, product)
  for (int i = 0; i < 3000; i++)
    product = product * (1 + x[i] / 1e6);
  // CHECK: race: {{.*}}races.c:[[@LINE+3]] {{.*}} add `reduction(^ : ...)`
#pragma omp target teams distribute CLAUSE(^, bits)
  for (int i = 0; i < 3000; i++)
    bits ^= (long)x[i];
  // CHECK-NOT: races.c:[[@LINE+4]]
#pragma omp target teams distribute parallel for map(found)
  for (int i = 0; i < 3000; i++)
    if (x[i] > 10)
      found = 1;
  return !found;
}
