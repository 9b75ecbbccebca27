// Files built with and without the plugin share a template's kernel. Only the twin is ever given several teams.
// REQUIRES: emulator, llvm19
// RUN: %omp %wf %emulated -O2 -c %s -o %t.plugin.o -Rpass=warpfold-launch 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %omp %emulated -O2 -c %s -o %t.stock.o -DOTHER
// RUN: %omp %emulated %t.plugin.o %t.stock.o -o %t.first
// RUN: %omp %emulated %t.stock.o %t.plugin.o -o %t.second
// RUN: rm -f %t.events
// RUN: env WARPFOLD_EMULATOR_REPORT=%t.events %run %t.first | FileCheck %s
// RUN: env WARPFOLD_EMULATOR_REPORT=%t.events %run %t.second | FileCheck %s
// RUN: FileCheck %s --check-prefix=TWIN < %t.events
// RUN: grep -v '_whole"' %t.events | FileCheck %s --check-prefix=KERNEL --implicit-check-not=grid

// A kernel that can take several teams is right with one, and the host asks for no more unless the device code can.
// DEFINE: %{one} = %omp %wf %emulated -O2 %s -DALONE -o %t.alone
// RUN: %{one} -Xclang -mllvm -Xclang -warpfold-launch=false && %run %t.alone | FileCheck %s
// RUN: %{one} -Xclang -mllvm -Xclang -warpfold-reduce=false -Rpass=warpfold-launch 2>&1 | not grep WF406
// RUN: %run %t.alone | FileCheck %s

// REMARK: launch asks for 8 teams on each multiprocessor [WF406]
// CHECK: 49995000 49995000
// TWIN-COUNT-2: "grid":[32,1,1],"kernel":"{{.*}}_whole"
// KERNEL-COUNT-2: "grid":[1,1,1]

#include <cstdio>

// Each file has its own launch, and the linker keeps one kernel.
template <class T>
__attribute__((always_inline)) inline T triangle(int n) {
  T sum = 0;
#pragma omp target parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += i;
  return sum;
}

long other(int n);

#if defined(OTHER) || defined(ALONE)
long other(int n) { return triangle<long>(n); }
#endif
#ifndef OTHER
int main() { std::printf("%ld %ld\n", triangle<long>(10000), other(10000)); }
#endif
