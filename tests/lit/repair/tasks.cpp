// A task does without the runtime only if it needs nothing from it.
// RUN: %omp_ir -O1 -Xclang -disable-llvm-passes -gline-tables-only %s > %t.ll
// RUN: %opt -passes=warpfold-repair -pass-remarks=warpfold -pass-remarks-missed=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=WF116 --implicit-check-not=WF552

#pragma omp declare target
int elsewhere(int);
void bump(int &value) {
#pragma omp atomic
  value++;
}
#pragma omp end declare target

void tasks(int &sum, int &count, int own) {
  int table[2000] = {};
#pragma omp target
#pragma omp taskgroup task_reduction(+ : sum)
  {
// CHECK-DAG: tasks.cpp:[[@LINE+1]]:{{.*}} task is called directly{{.*}} [WF116]
#pragma omp task in_reduction(+ : sum) firstprivate(own) shared(count)
    sum += own, bump(count);

// CHECK-DAG: tasks.cpp:[[@LINE+1]]:{{.*}} an atomic operation may reach one of its private copies [WF552]
#pragma omp task in_reduction(+ : sum) firstprivate(own)
    bump(own), sum += own;

// CHECK-DAG: tasks.cpp:[[@LINE+1]]:{{.*}} call code that is not visible [WF552]
#pragma omp task in_reduction(+ : sum)
    sum += elsewhere(1);

// CHECK-DAG: tasks.cpp:[[@LINE+1]]:{{.*}} may start a region{{.*}} [WF552]
#pragma omp task in_reduction(+ : sum)
#pragma omp parallel num_threads(1)
    sum++;

// CHECK-DAG: tasks.cpp:[[@LINE+1]]:{{.*}} take over 4 KiB [WF552]
#pragma omp task in_reduction(+ : sum) firstprivate(table)
    sum += table[own];

// CHECK-DAG: tasks.cpp:[[@LINE+1]]:{{.*}} task is called directly{{.*}} [WF116]
#pragma omp task
    count++;
  }
}
