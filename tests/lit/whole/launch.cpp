// The host keeps one team where a clause promises the program something about its threads.
// REQUIRES: llvm19, device-runtime
// DEFINE: %{remarks} = %omp %wf -O2 -Rpass=warpfold-launch -Rpass-missed=warpfold-launch -c %s -o %t.o 2>&1
// RUN: %{remarks} | grep 'WF40[67]' | FileCheck %s --implicit-check-not=WF
// RUN: %{remarks} -g -foffload-lto | grep 'WF40[67]' | FileCheck %s --implicit-check-not=WF

int clauses(int *x, int n, int threads) {
  // CHECK: launch.cpp:[[#@LINE+1]]:{{.*}} [WF406]
#pragma omp target parallel for is_device_ptr(x)
  for (int i = 0; i < n; i++)
    x[i]++;
  // CHECK: launch.cpp:[[#@LINE+1]]:{{.*}} the loop has a schedule clause{{.*}} [WF407]
#pragma omp target parallel for schedule(static, 1) is_device_ptr(x)
  for (int i = 0; i < n; i++)
    x[i % threads]++;
  // CHECK: launch.cpp:[[#@LINE+1]]:{{.*}} the construct limits its threads [WF407]
#pragma omp target parallel for thread_limit(threads) is_device_ptr(x)
  for (int i = 0; i < n; i++)
    x[i]++;
  int sum = 0;
  // CHECK: launch.cpp:[[#@LINE+1]]:{{.*}} [WF406]
#pragma omp target parallel for schedule(static, 1) reduction(+ : sum) is_device_ptr(x)
  for (int i = 0; i < n; i++)
    sum += x[i];
  return sum;
}
