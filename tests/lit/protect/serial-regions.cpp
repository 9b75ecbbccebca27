// Thread 0 alone runs a region whose if clause is false, so no barrier in it may wait for the block.
// RUN: %omp_ir -O0 -gline-tables-only %s > %t.ll
// RUN: %opt -passes=warpfold-reduce -pass-remarks=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=WF517 --implicit-check-not=WF504
// RUN: %opt -passes=warpfold-reduce -warpfold-repair-serial-regions=false -S %t.ll | not grep barrier_if

void regions(int &sum, int forks) {
#pragma omp target teams reduction(+ : sum)
// CHECK-DAG: serial-regions.cpp:[[@LINE+1]]:{{.*}} one thread runs this region{{.*}} [WF517]
#pragma omp parallel if (forks)
  {
// CHECK-DAG: serial-regions.cpp:[[@LINE+1]]:{{.*}} [WF504]
#pragma omp barrier
  }

#pragma omp target parallel reduction(+ : sum)
  sum++;

#pragma omp target teams
#pragma omp parallel if (forks)
  {
#pragma omp barrier
  }
}
