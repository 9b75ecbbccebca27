// A site that cannot be rewritten for certain is left as it is, and is an error if clang's own code may be wrong.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 -gline-tables-only %s | opt -S > %t.ll
// RUN: not %opt -passes=warpfold-reduce -pass-remarks-missed=warpfold -disable-output < %t.ll 2>%t.err
// RUN: FileCheck %s < %t.err
// RUN: not %omp_ir %wf -O0 %s 2>&1 >/dev/null | FileCheck %s --check-prefix=CLANG

// Optimised IR.
// RUN: %omp_ir -O2 -DSIMPLE %s | opt -S > %t.optimised.ll
// RUN: not %opt -passes=warpfold-reduce -pass-remarks-missed=warpfold -disable-output < %t.optimised.ll 2>%t.err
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
// CHECK: error: {{.*}}declines.cpp:[[#@LINE+1]]:{{.*}} cannot make this reduction{{.*}}[WF152]
#pragma omp target parallel reduction(+ : total)
  total.n++;
}
// CLANG: error: cannot make this reduction{{.*}}[WF152]
// OPTIMISED: left as it is: {{.*}} optimised already [WF151]
// AMD: left as it is: the target is not NVPTX [WF151]
