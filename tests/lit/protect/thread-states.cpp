// Only a region that may leave thread states behind is followed by code that drops them, and may recurse.
// RUN: %omp_ir -O0 -gline-tables-only %s > %t.ll
// RUN: %opt -passes=warpfold-protect -pass-remarks=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=WF515 --implicit-check-not=WF516
// RUN: %opt -passes=warpfold-protect -warpfold-repair-thread-states=false -S %t.ll | not grep drop_thread_states

#pragma omp declare target
int elsewhere(int);
int here(int value) { return value; }
#pragma omp end declare target

void regions(int &sum) {
// CHECK-DAG: thread-states.cpp:[[@LINE+2]]:{{.*}} not marked norecurse [WF516]
// CHECK-DAG: thread-states.cpp:[[@LINE+1]]:{{.*}} forgets the thread states{{.*}} [WF515]
#pragma omp target parallel reduction(+ : sum)
  sum += elsewhere(1);

#pragma omp target parallel reduction(+ : sum)
  sum += here(1);

// CHECK-DAG: thread-states.cpp:[[@LINE+1]]:{{.*}} [WF516]
#pragma omp target parallel
  elsewhere(1);
}
