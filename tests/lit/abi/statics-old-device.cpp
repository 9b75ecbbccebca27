// Before sm_70, a static is worth a warning only where stock clang cannot build it.
// Clang 22 checks the guard with a plain load, which is left alone there.
// REQUIRES: llvm19
// DEFINE: %{old} = %clangxx -fopenmp --offload-arch=sm_60 -nogpulib -nogpuinc --offload-device-only %wf -O2 %s -o %t
// RUN: %{old} -S -emit-llvm -DUSED=false -Werror
// RUN: %{old} -S -emit-llvm -DUSED=true 2>&1 | grep 'warning: .*WF255' | count 1
// RUN: %{old} -c -foffload-lto -DUSED=true -Werror -Rpass-missed=warpfold 2>&1 | grep 'remark: .*WF255' | count 1

static int first(int n) {
  static int kept = n;
  return kept;
}

void kernel(int &n) {
#pragma omp target map(tofrom : n)
  {
    bool used = USED;
    if (used)
      n = first(n) + first(2 * n);
  }
}
