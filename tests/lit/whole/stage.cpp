// The tiles of a scan across teams wait in dynamic shared memory, in blocks of 256 threads. Without it, the scan is right.
// REQUIRES: emulator, llvm19
// DEFINE: %{build} = %omp %wf %emulated -O2 %s -o %t
// DEFINE: %{launch} = rm -f %t.events && env WARPFOLD_EMULATOR_REPORT=%t.events %run %t | FileCheck %s
// RUN: %{build} -Rpass=warpfold-launch 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %{launch} && FileCheck %s --check-prefix=STAGED < %t.events
// RUN: %{build} -g && %{launch} && FileCheck %s --check-prefix=STAGED < %t.events
// RUN: env OMP_TEAMS_THREAD_LIMIT=96 %run %t | FileCheck %s
// RUN: %{build} -Xclang -mllvm -Xclang -warpfold-dynamic-share=false
// RUN: %{launch} && FileCheck %s --check-prefix=PLAIN < %t.events

// The kernel itself, which a host without the plugin launches, allows that many threads too.
// RUN: %omp_ir %wf -O2 %s | FileCheck %s --check-prefix=BOUND
// RUN: %omp_ir %wf -O2 -g %s | FileCheck %s --check-prefix=BOUND
// RUN: %{build} -Xclang -mllvm -Xclang -warpfold-launch=false && %run %t | FileCheck %s

// REMARK: launch asks for at least 33792 bytes of dynamic shared memory
// STAGED: "block":[256,1,1]{{.*}}_whole"
// PLAIN: "block":[128,1,1]{{.*}}_whole"
// BOUND-NOT: "maxntidx", i32 128
// BOUND: "maxntidx", i32 256
// CHECK: 8193 20000 20000

#include <cstdio>

int main(int argc, char **) {
  int counts[20000], total = 0;
#pragma omp target map(total)
#pragma omp parallel for reduction(inscan, + : total)
  for (int i = 0; i < 20000 * argc; i++) {
    total++;
#pragma omp scan inclusive(total)
    counts[i] = total;
  }
  std::printf("%d %d %d\n", counts[8192], counts[19999], total);
}
