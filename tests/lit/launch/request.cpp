// The host asks for the dynamic shared memory that the device compile has named, and only where it is sure to fit.
// REQUIRES: llvm19, device-runtime
// DEFINE: %{remarks} = %omp %wf -Rpass=warpfold-launch -c %s -o %t.o 2>&1
// RUN: %{remarks} -O2 | grep WF404 | FileCheck %s --implicit-check-not=WF404
// RUN: %{remarks} -O2 -foffload-lto | grep WF404 | FileCheck %s --implicit-check-not=WF404
// RUN: %{remarks} -O0 | not grep WF404

struct Total {
  long value = 0;
  ~Total() { value = -1; }
};
#pragma omp declare reduction(+ : Total : omp_out.value += omp_in.value)

void count(int n, int (&bins)[300], long *out) {
  // CHECK: request.cpp:[[#@LINE+1]]:{{.*}} at least 1200 bytes of dynamic shared memory [WF404]
#pragma omp target teams distribute parallel for reduction(+ : bins)
  for (int i = 0; i < n; i++)
    bins[i % 300]++;

#pragma omp target teams distribute parallel for reduction(+ : n)
  for (int i = 0; i < 100; i++)
    n++;

  // This kernel stays generic, so the linker may charge it for the shared memory of other files' regions.
#pragma omp target teams num_teams(2) is_device_ptr(out)
  {
    Total total;
#pragma omp parallel for reduction(+ : total) if (n > 1)
    for (int i = 0; i < 100; i++)
      total.value += i;
    *out = total.value;
    asm volatile("" ::: "memory");
  }
}
