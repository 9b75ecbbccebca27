// Only a host loop that ignores the end of its chunk gets another stride.
// REQUIRES: llvm19+
// DEFINE: %{host} = %omp %wf -nogpulib --offload-host-only -S -emit-llvm -o - -Rpass=warpfold -gline-tables-only %s
// RUN: %{host} 2>&1 | FileCheck %s --implicit-check-not=WF544
// RUN: %{host} -Xclang -mllvm -Xclang -warpfold-repair-lone-thread=false 2>&1 | not grep 'WF544\|bound_num_threads'

void fill(int *x, int n) {
  // CHECK: lone-thread.cpp:[[#@LINE+1]]:{{.*}} [WF544]
#pragma omp target teams distribute parallel for schedule(static, 1)
  for (int i = 0; i < n; i++)
    x[i] = i;
#pragma omp target teams distribute parallel for schedule(static, 2)
  for (int i = 0; i < n; i++)
    x[i] = i;
#pragma omp target parallel for schedule(static, 1)
  for (int i = 0; i < n; i++)
    x[i] = i;
}
