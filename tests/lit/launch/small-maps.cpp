// A mapped variable is staged only if the region seldom touches it, and no other thread could share its mapping.
// REQUIRES: llvm19+
// RUN: %omp -nogpulib --offload-host-only -O1 -gline-tables-only -Xclang -disable-llvm-passes -S -emit-llvm %s -o - \
// RUN:   | %opt -passes=warpfold-launch -pass-remarks=warpfold -disable-output 2>&1 | FileCheck %s --implicit-check-not=WF405

#define LOOP(CLAUSES) _Pragma(#CLAUSES) for (int i = 0; i < n; i++)
void keep(int *);
int **seen;

void launches(int n, int *out, const int *table, int &shared) {
  int flag = 0, escapes = 0, count = 0;
  keep(&escapes);
  // CHECK-DAG: small-maps.cpp:[[#@LINE+1]]:{{.*}} at most 4194304 iterations [WF405]
  LOOP(omp target teams distribute parallel for map(flag)) flag = 1;
  int marks[4] = {};
  // CHECK-DAG: small-maps.cpp:[[#@LINE+1]]:{{.*}} at most 16384 iterations [WF405]
  LOOP(omp target teams distribute parallel for map(marks)) marks[i & 3] = 1;
  // CHECK-DAG: small-maps.cpp:[[#@LINE+1]]:{{.*}} [WF405]
#pragma omp target map(to : table[0 : 32])
  out[0] = table[0] + table[n];

  LOOP(omp target teams distribute parallel for map(to : table[0 : 4])) out[i] = table[1];
  LOOP(omp target teams distribute parallel for map(flag)) for (int k = 0; k < n; k++) flag = k;
#pragma omp target map(flag)
  for (int i = 0; i < n; i++)
    flag++;
  LOOP(omp target teams distribute parallel for map(escapes, shared)) escapes = shared = 1;
  LOOP(omp target teams distribute parallel for map(count)) __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
#pragma omp target map(to : table[0 : 4]) nowait
  out[0] = table[1];

  // Another thread could get these addresses from the program's own array, or from a region that ran on the host.
  int listed = 0, published = 0, *list[] = {&listed};
  keep(list[n]);
#pragma omp target if (0) map(published)
  *seen = &published;
  LOOP(omp target teams distribute parallel for map(listed, published)) listed = published = 1;
}
