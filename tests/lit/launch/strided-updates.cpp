// Only a section that may have gaps is moved in pieces.
// REQUIRES: llvm19
// DEFINE: %{host} = %omp -nogpulib --offload-host-only -S -emit-llvm %wf -Rpass=warpfold %s -o %t.ll
// RUN: %{host} 2>&1 | grep WF540 | sort -t: -k2n | FileCheck %s --implicit-check-not=WF
// RUN: %{host} -mllvm -warpfold-repair-updates=false && not grep __warpfold_describe %t.ll
// RUN: not %{host} -DMAPPER 2>&1 | FileCheck %s --check-prefix=MAPPER

void update(int *row, int (*matrix)[8], int n) {
  // CHECK: strided-updates.cpp:[[#@LINE+1]]:{{.*}} [WF540]
#pragma omp target update to(row[0 : n : 2])
  // CHECK: strided-updates.cpp:[[#@LINE+1]]:{{.*}} [WF540]
#pragma omp target update from(matrix[0 : n][0 : n])
#pragma omp target update to(row[1 : n : 1])
#pragma omp target update to(matrix[1 : n][0 : 8])
#pragma omp target update to(matrix[1][2 : n])
}

#ifdef MAPPER
struct List {
  int length, *cells;
};
#pragma omp declare mapper(List list) map(list, list.cells[0 : list.length])
void update(List *lists) {
  // MAPPER: strided-updates.cpp:[[#@LINE+1]]:{{.*}} error: clang moves the wrong elements{{.*}} [WF160]
#pragma omp target update to(lists[0 : 4 : 2])
}
#endif
