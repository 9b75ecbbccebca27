// A loop gets its own test for the last chunk only where the runtime's can fail and something asks.
// RUN: %omp_ir -O0 -gline-tables-only %s > %t.ll
// RUN: %opt -passes=warpfold-repair -pass-remarks=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=WF514
// RUN: %opt -passes=warpfold-repair -warpfold-repair-last-chunk=false -S %t.ll | not grep runs_last

void loops(int &sum, int &last) {
// CHECK-DAG: last-chunk.cpp:[[@LINE+1]]:{{.*}} finds its last iteration without the runtime{{.*}} [WF514]
#pragma omp target teams distribute parallel for schedule(static, 5) reduction(+ : sum) lastprivate(last) map(last)
  for (int i = 0; i < 99; i++)
    sum += last = i;

// CHECK-DAG: last-chunk.cpp:[[@LINE+1]]:{{.*}} [WF514]
#pragma omp target parallel for schedule(static, 5) reduction(+ : sum) lastprivate(last) map(last)
  for (unsigned long i = 0; i < 99ul + sum; i++)
    sum += last = i;

#pragma omp target teams distribute parallel for schedule(static, 1) reduction(+ : sum) lastprivate(last) map(last)
  for (int i = 0; i < 99; i++)
    sum += last = i;

#pragma omp target parallel for schedule(static, 5) reduction(+ : sum) lastprivate(last) map(last)
  for (int i = 0; i < 99; i++)
    sum += last = i;

#pragma omp target teams distribute parallel for schedule(static, 5) reduction(+ : sum)
  for (unsigned i = 0; i < 99; i++)
    sum += i;
}
