// Only a number that is kept and looked at is hidden, and only until OpenMPOpt has run.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -gline-tables-only -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %opt -passes=warpfold-hide,verify -pass-remarks=warpfold -S %t.ll -o %t.hidden.ll 2>&1 | FileCheck %s --implicit-check-not=WF
// RUN: grep -c 'asm "mov' %t.hidden.ll | grep -x 2
// RUN: %omp_ir %wf -O2 %s | not grep 'asm "mov'
// RUN: %opt -passes=warpfold-reveal -S %t.hidden.ll | not grep 'asm "mov'
// RUN: %opt -passes=warpfold-hide -warpfold-repair-earlier-calls=false -S %t.ll | not grep 'asm "mov'

#pragma omp begin declare target
void raise(int &most, int x) {
  // CHECK: earlier-calls.cpp:[[#@LINE+1]]:{{.*}} [WF537]
  if (most < x)
    most = x;
}
void add(double *sum, double x) { *sum += x * x; }
void shift(int *pair) { pair[0] = pair[1] > 0; }
#pragma omp end declare target
