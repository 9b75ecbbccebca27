// ptxas gets room for a loop's loads only in a small kernel that calls nothing and has no bound.
// REQUIRES: llvm19, device-runtime
// RUN: %omp %wf -O3 -Rpass=warpfold -c %s -o %t.o 2>&1 | grep WF132 | FileCheck %s --implicit-check-not=WF132
// RUN: %omp %wf -O3 -mllvm -warpfold-registers=false -Rpass=warpfold -c %s -o %t.o 2>&1 | not grep WF132
// RUN: %omp %wf -O3 --offload-device-only -S %s -o - | FileCheck %s --check-prefix=PTX --implicit-check-not=spare
// PTX-COUNT-5: .entry

#define ROWS(LIMIT) _Pragma(TEXT(omp target teams distribute parallel for LIMIT)) for (int i = 0; i < n; i++)
#define TEXT(...) #__VA_ARGS__
#define COLUMNS(LIMIT, STEP)    \
  ROWS(LIMIT) {                 \
    float sum = 0;              \
    for (int k = 0; k < n; k++) \
      STEP;                     \
    out[i] = sum;               \
  }
float elsewhere(float);

void kernels(int n, int threads, const float *in, float *out) {
  // CHECK: registers.cpp:[[#@LINE+1]]:{{.*}} [WF132]
  COLUMNS(thread_limit(threads), sum += in[k * n + i]);
  COLUMNS(thread_limit(512), sum += in[k * n + i]);
  COLUMNS(thread_limit(threads), out[k * n + i] = sum += in[k]);
  COLUMNS(thread_limit(threads), sum += elsewhere(in[k]));
  ROWS(thread_limit(threads)) {
    double state[32] = {};
    for (int k = 0; k < n; k++)
#pragma unroll
      for (int at = 0; at < 32; at++)
        state[at] = state[at] * in[k] + state[(at + 1) % 32] + 1;
    out[i] = state[0];
  }
}
