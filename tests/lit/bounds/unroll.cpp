// A loop that LLVM finds too long is unrolled, so that its array leaves the stack. Pragmas, barriers and size stop that.
// REQUIRES: llvm19+
// RUN: %omp -nogpulib --offload-device-only -S %wf -O3 -Werror -Rpass=warpfold %s -o %t.s 2>&1 | grep WF133 \
// RUN:   | FileCheck %s --implicit-check-not=WF133
// RUN: not grep st.local %t.s
// RUN: %omp -nogpulib --offload-device-only -S %wf -O3 -mllvm -warpfold-unroll=false %s -o - | grep st.local

#ifdef __NVPTX__
#pragma omp begin declare target
float kept(const float *in) {
  float own[96];
  // CHECK: unroll.cpp:[[#@LINE+1]]:{{.*}} loop of 96 iterations is to be unrolled in full [WF133]
  for (int k = 0; k < 96; k++)
    own[k] = in[k] * in[k + 1] + in[2 * k];
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 96; k++)
    sum += own[k] * own[95 - k];
  return sum;
}

int ends_early(unsigned long bits) {
  // CHECK: unroll.cpp:[[#@LINE+2]]:{{.*}} loop of 64 iterations is to be unrolled in full [WF133]
  for (int k = 0; k < 64; k++)
    if (bits >> k & 1)
      return k;
  return -1;
}

void left(float *data) {
#pragma nounroll
  for (int k = 0; k < 96; k++)
    data[k] += data[k + 1];
  for (int k = 0; k < 96; k++)
    data[k] += data[k + 1] * data[k + 2], __nvvm_bar_warp_sync(-1);
  for (int k = 0; k < 960; k++)
    data[k] += data[k + 1];
}
#pragma omp end declare target
#endif
