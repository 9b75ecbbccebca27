// What becomes of array sections of run-time length.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass=warpfold %s 2>%t.err | FileCheck %s --check-prefix=IR --implicit-check-not=@__warpfold_sections'('
// RUN: grep 'WF105\|WF114' %t.err | sort -t: -k2n -u | FileCheck %s
// RUN: not %omp_ir %wf -DRECURSIVE %s 2>&1 | FileCheck %s --check-prefix=RECURSIVE
// RUN: not %omp_ir %wf -mllvm -warpfold-reduce=false %s 2>&1 | grep 'cannot generate code for reduction on array section'

// With no pass, the site cannot be linked.
// RUN: %omp_ir %wf -Xclang -disable-llvm-passes %s | grep 'call .* @__warpfold_sections('

// A thread that holds a copy must not wait for room in the same arena.
// IR-DAG: @__warpfold_sections_v1_teams_
// IR-DAG: @__warpfold_sections_v1_0_
// IR-DAG: @__warpfold_sections_v1_1_

void count(int *bins, double *sums, int n) {
  // CHECK: sections.cpp:[[#@LINE+1]]:{{.*}} private section replaced by atomic updates {{.*}} [WF105]
#pragma omp target teams distribute parallel for reduction(+ : bins[0 : n])
  for (int i = 0; i < 999; i++)
    bins[i % n]++;
  // CHECK: sections.cpp:[[#@LINE+1]]:{{.*}} [WF114]
#pragma omp target teams distribute parallel for reduction(+ : bins[0 : n])
  for (int i = 0; i < 999; i++)
    bins[i % n] += bins[0];
  // CHECK: sections.cpp:[[#@LINE+1]]:{{.*}} [WF114]
#pragma omp target parallel reduction(+ : sums[0 : n])
  // CHECK: sections.cpp:[[#@LINE+1]]:{{.*}} [WF114]
#pragma omp for reduction(+ : sums[0 : n])
  for (int i = 0; i < 999; i++)
    sums[i % n]++;
}

#ifdef RECURSIVE
#pragma omp declare target
void again(double *sums, int n) {
  // RECURSIVE: error: cannot reduce this array section of run-time length: its construct can lead to itself{{.*}} [WF161]
#pragma omp parallel reduction(+ : sums[0 : n])
  if (n)
    again(sums, n - 1);
}
#pragma omp end declare target
#endif
