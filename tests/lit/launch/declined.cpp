// A launch of an unknown form gives a warning, and any other that is left as it is a remark.
// REQUIRES: llvm19+
// DEFINE: %{host} = %omp -nogpulib --offload-host-only -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s
// DEFINE: %{pass} = %opt -passes=warpfold-launch -S
// DEFINE: %{check} = FileCheck %s --implicit-check-not=__warpfold --implicit-check-not=[WF
// RUN: %{host} -o %t.ll

// RUN: sed -E 's/store i32 3, (ptr %%[0-9]+, align 4)$/store i32 99, \1/' %t.ll | %{pass} 2>&1 | %{check} --check-prefix=VERSION
// VERSION: warning: {{.*}}its arguments have version 99, and this plugin knows 2 to 3 (in the target construct at line [[#]] of 'sum(int)') [WF454]

// RUN: sed '/@__tgt_target_kernel(/s/i64/i32/' %t.ll | %{pass} 2>&1 | %{check} --check-prefix=CALL
// CALL: warning: {{.*}}this plugin knows '__tgt_target_kernel' with other parameters {{.*}} [WF454]

// RUN: sed -E '/store i32 3, ptr %%[0-9]+, align 4$/p' %t.ll | %{pass} -pass-remarks-missed=warpfold 2>&1 \
// RUN:   | %{check} --check-prefix=REARRANGED
// REARRANGED: remark: {{.*}}its arguments were optimised or instrumented before the plugin ran [WF453]

// RUN: %{host} -fopenmp-offload-mandatory -o - | %{pass} -pass-remarks-missed=warpfold 2>&1 | %{check} --check-prefix=MANDATORY
// MANDATORY: remark: {{.*}}the region has no host version to analyse, as with -fopenmp-offload-mandatory [WF453]

// A second run has nothing to say about the first one's work.
// RUN: %opt -passes=warpfold-launch,warpfold-launch -pass-remarks-missed=warpfold -disable-output %t.ll 2>&1 | count 0

int sum(int n) {
  int s = 0;
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += i;
  return s;
}
