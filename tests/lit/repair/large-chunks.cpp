// A loop tests its chunks only where they may overflow its counter.
// RUN: %omp_ir -O0 -gline-tables-only %s > %t.ll
// RUN: %opt -passes=warpfold-chunks -pass-remarks=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=WF546
// RUN: %opt -passes=warpfold-chunks -warpfold-repair-large-chunks=false -S %t.ll | not grep own_thread

void loops(int *cells, int chunk) {
// CHECK-DAG: large-chunks.cpp:[[@LINE+1]]:{{.*}} the runtime would overflow [WF546]
#pragma omp target parallel for schedule(static, chunk)
  for (int i = 0; i < 99; i++)
    cells[i]++;

// CHECK-DAG: large-chunks.cpp:[[@LINE+1]]:{{.*}} [WF546]
#pragma omp target teams distribute dist_schedule(static, 1 << 20)
  for (int i = 0; i < 99; i++)
    cells[i]++;

// CHECK-DAG: large-chunks.cpp:[[@LINE+1]]:{{.*}} [WF546]
#pragma omp target parallel for schedule(static, chunk)
  for (long i = 0; i < 99l + chunk; i++)
    cells[i]++;

#pragma omp target teams distribute parallel for schedule(static, 1024)
  for (int i = 0; i < 99; i++)
    cells[i]++;

#pragma omp target teams distribute parallel for
  for (int i = 0; i < 99; i++)
    cells[i]++;
}
