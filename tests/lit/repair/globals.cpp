// A declare target variable gets its private copy where that is certain, and is an error where it is not.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O0 -Rpass=warpfold-reduce %s 2>&1 >/dev/null | grep 'WF112\|WF156' \
// RUN:   | FileCheck %s --implicit-check-not=WF
// RUN: %if llvm19 %{ not %omp_ir -fpass-plugin=%plugin -O0 %s 2>&1 >/dev/null | FileCheck %s --check-prefix=ALONE %}

struct Plain {
  long count;
};
#pragma omp declare reduction(+ : Plain : omp_out.count += omp_in.count)

#pragma omp declare target
long sum;
Plain plain;

void number() {
// CHECK: globals.cpp:[[#@LINE+1]]:{{.*}}remark: clang has every thread update 'sum' itself; each now {{.*}} [WF112]
#pragma omp parallel reduction(+ : sum)
  sum++;
}

void uninitialised() {
// CHECK: update 'plain' itself; each now {{.*}} [WF112]
// ALONE: error: {{.*}} update 'plain' itself, and nothing marks {{.*}} [WF156]
#pragma omp parallel reduction(+ : plain)
  plain.count++;
}

void unused() {
#pragma omp parallel reduction(+ : sum)
  plain.count = 1;
}
#pragma omp end declare target

// Clang gets this right.
void inTarget() {
#pragma omp target parallel reduction(+ : sum)
  sum++;
}

// RUN: %omp_ir -O0 %s | %opt -passes=warpfold-repair -warpfold-repair-globals=false -pass-remarks=warpfold \
// RUN:   -disable-output 2>&1 | not grep 'WF112\|WF156'
