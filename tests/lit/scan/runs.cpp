// Scans run right in an optimised kernel that stays generic, and in one that OpenMPOpt turns into an SPMD kernel.
// REQUIRES: llvm19+, device-runtime, emulator
// DEFINE: %{build} = %omp %wf %emulated -Xlinker --offload-opt=-load-pass-plugin=%emulator -w -O2 %s \
// DEFINE:   -Xclang -mllvm -Xclang -warpfold-direct-teams=false
// RUN: %{build} -Xclang -mllvm -Xclang -openmp-opt-disable-spmdization -o %t.generic
// RUN: %run %t.generic | FileCheck %s
// RUN: %{build} -o %t.spmd
// RUN: %run %t.spmd | FileCheck %s
// CHECK: 5 44855 44855 44850

#include <cstdio>

struct Sum {
  int value, unused[20];
};
#pragma omp declare reduction(+ : Sum : omp_out.value += omp_in.value)

int main() {
  int out[300];
  Sum totals[2];
#pragma omp target teams distribute num_teams(1) thread_limit(96) map(from : out, totals)
  for (int row = 0; row < 2; row++) {
    Sum sum = {row ? 0 : 5};
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 300; i++) {
      sum.value += i;
#pragma omp scan inclusive(sum)
      if (row == 0)
        out[i] = sum.value;
    }
    totals[row] = sum;
    sum = Sum();
  }
  std::printf("%d %d %d %d\n", out[0], out[299], totals[0].value, totals[1].value);
}
