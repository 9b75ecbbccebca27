// Scans run right in an optimised kernel that stays generic, and in one that OpenMPOpt turns into an SPMD kernel.
// A scan that is left alone ends even if it has one iteration.
// REQUIRES: llvm19+, device-runtime, emulator
// DEFINE: %{build} = %omp %wf %emulated -Xlinker --offload-opt=-load-pass-plugin=%emulator -w -O2 %s \
// DEFINE:   -Xclang -mllvm -Xclang -warpfold-direct-teams=false
// RUN: %{build} -Xclang -mllvm -Xclang -openmp-opt-disable-spmdization -o %t.generic
// RUN: %run %t.generic | FileCheck %s
// RUN: %{build} -DDECLINED -o %t.spmd
// RUN: %run %t.spmd | FileCheck %s --check-prefixes=CHECK,DECLINED
// CHECK: 5 44855 44855 44850
// DECLINED-SAME: {{ }}7

#include <cstdio>

struct Sum {
  int value, unused[20];
};
#pragma omp declare reduction(+ : Sum : omp_out.value += omp_in.value)

int main(int one, char **) {
  int out[300], single = 0;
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

#ifdef DECLINED
  // An ordered loop uses the runtime's dispatcher, which races if it has several threads.
#pragma omp target teams num_teams(1) thread_limit(1) map(single)
  {
    int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum) ordered
    for (int i = 0; i < one; i++) {
      sum += 7;
#pragma omp scan inclusive(sum)
      single = sum;
    }
  }
#endif
  std::printf("%d %d %d %d %d\n", out[0], out[299], totals[0].value, totals[1].value, single);
}
