// Only code for an LTO link keeps its calls from being marked, and states the alignment of `malloc`.
// REQUIRES: llvm19+
// DEFINE: %{device} = %omp_ir %wf -O2 -gline-tables-only -Rpass=warpfold-heap-to-stack %s
// RUN: %{device} -foffload-lto 2>&1 | FileCheck %s
// RUN: %{device} 2>&1 | not grep 'WF543\|notail'
// RUN: %{device} -foffload-lto -Xclang -mllvm -Xclang -warpfold-repair-heap=false 2>&1 | not grep 'WF543\|notail'

#pragma omp begin declare target
extern "C" void *malloc(unsigned long);
void use(void *);
// CHECK: heap-to-stack.cpp:[[#@LINE+3]]:{{.*}} [WF543]
// CHECK: notail call {{.*}}align 16 {{.*}}@malloc(
// CHECK: notail call void @_Z3usePv(
void lend() { use(malloc(8)); }
#pragma omp end declare target
