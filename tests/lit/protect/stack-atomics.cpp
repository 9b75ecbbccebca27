// An atomic operation that may reach the stack tests its address. One on a mapped variable does not.
// RUN: %omp_ir -O0 -gline-tables-only %s > %t.ll
// RUN: %opt -passes=warpfold-reduce -pass-remarks=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=WF519
// RUN: %opt -passes=warpfold-reduce -warpfold-repair-stack-atomics=false -S %t.ll | not grep 'call.*isspacep.local'

void count(int &sum, int *mapped) {
#pragma omp target parallel reduction(+ : sum) map(mapped[0 : 1])
  {
#pragma omp atomic
    // CHECK-DAG: stack-atomics.cpp:[[@LINE+1]]:{{.*}} plain update if its address is on the stack [WF519]
    sum++;
#pragma omp atomic
    mapped[0]++;
  }

#pragma omp target parallel
  {
    int own = 0;
#pragma omp atomic
    // CHECK-DAG: stack-atomics.cpp:[[@LINE+1]]:{{.*}} [WF519]
    own++;
  }
}
