// A site that cannot be rewritten for certain is left as it is, with a warning if clang's own code may be wrong.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 -gline-tables-only %s | opt -S > %t.ll
// RUN: %opt -passes=warpfold-reduce -pass-remarks-missed=warpfold -S < %t.ll 2>%t.err | diff %t.ll -
// RUN: FileCheck %s < %t.err
// RUN: %omp_ir %wf -O0 %s 2>&1 >/dev/null | FileCheck %s --check-prefix=CLANG

// Optimised IR.
// RUN: %omp_ir -O2 -DSIMPLE %s | opt -S > %t.optimised.ll
// RUN: %opt -passes=warpfold-reduce -pass-remarks-missed=warpfold -S < %t.optimised.ll 2>%t.err | diff %t.optimised.ll -
// RUN: FileCheck %s --check-prefix=OPTIMISED < %t.err

// Another GPU.
// RUN: %clangxx -fopenmp --offload-arch=gfx90a -nogpulib --offload-device-only -S -emit-llvm -O0 %s -o - | opt -S > %t.amd.ll
// RUN: %opt -passes=warpfold -pass-remarks-missed=warpfold-reduce -S < %t.amd.ll 2>%t.err | diff %t.amd.ll -
// RUN: FileCheck %s --check-prefix=AMD --implicit-check-not=warning < %t.err

struct Sized {
#ifndef SIMPLE
  long room[1 << 25];
#endif
  long n;
};
#pragma omp declare reduction(+ : Sized : omp_out.n += omp_in.n)

void sum(Sized &total) {
// CHECK: declines.cpp:[[#@LINE+2]]:{{.*}} left as it is: the variables are larger than 256 MiB [WF151]
// CHECK: warning: {{.*}}declines.cpp:[[#@LINE+1]]:{{.*}} may give a wrong result{{.*}}[WF152]
#pragma omp target parallel reduction(+ : total)
  total.n++;
}
// CLANG: warning: {{.*}} may give a wrong result{{.*}}[WF152]
// OPTIMISED: left as it is: {{.*}} optimised already [WF151]
// AMD: left as it is: the target is not NVPTX [WF151]
