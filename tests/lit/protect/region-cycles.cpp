// A region within a region is no recursion, so the linker can work out the kernel's stack.
// REQUIRES: llvm19
// RUN: %omp %wf -O3 -Rpass=warpfold %s -o %t 2>&1 | FileCheck %s --implicit-check-not="Stack size"
// RUN: %omp %wf -O3 -foffload-lto %s -o %t 2>&1 | count 0
// RUN: %omp %wf -O3 -Xclang -mllvm -Xclang -warpfold-repair-region-cycles=false %s -o %t 2>&1 | grep "Stack size"

#include <omp.h>

int main(int count, char **) {
  int cells[64];
#pragma omp target map(from : cells)
  {
    cells[0] = count;
// CHECK: region-cycles.cpp:[[#@LINE+1]]:{{.*}} which it calls again [WF547]
#pragma omp parallel for
    for (int i = 0; i < 64; i++) {
#pragma omp parallel num_threads(1)
      cells[i] = omp_get_level();
#pragma omp taskwait
    }
  }
  return cells[1];
}
