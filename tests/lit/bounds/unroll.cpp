// A loop that LLVM finds too long is unrolled, so that its array leaves the stack. Pragmas, barriers and size stop that,
// and a long body with no such array is left.
// REQUIRES: llvm19+
// RUN: %omp -nogpulib --offload-device-only -S %wf -O3 -Werror -Rpass=warpfold -DLEFT %s -o %t.s 2>&1 | grep WF133 \
// RUN:   | FileCheck %s --implicit-check-not=WF133
// RUN: %omp -nogpulib --offload-device-only -S %wf -O3 %s -o - | not grep st.local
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

#ifdef LEFT
float left(float *data, int at) {
  float own[96];
#pragma nounroll
  for (int k = 0; k < 96; k++)
    own[k] = data[k + 1];
  for (int k = 0; k < 96; k++)
    own[k] += data[k + 1] * data[k + 2], __nvvm_bar_warp_sync(-1);
  for (int k = 0; k < 960; k++)
    own[k % 96] += data[k + 1];
  for (int k = 0; k < 20; k++)
#pragma unroll
    for (int j = 1; j < 12; j++)
      data[k] += data[k + j] / data[k * j];
  return own[at];
}
#endif
#pragma omp end declare target
#endif
