// A reduced array is staged only if the device compile has found that the kernel folds it once.
// REQUIRES: emulator, device-runtime, llvm19+
// DEFINE: %{compile} = %omp %wf -O2 -Rpass=warpfold -Rpass-missed=warpfold-launch -fno-caret-diagnostics %s
// RUN: %{compile} %emulated -o %t 2> %t.err
// RUN: grep -E 'WF408|WF451' %t.err | FileCheck %s --implicit-check-not=WF4
// RUN: grep WF129 %t.err | sort -t: -k2n | FileCheck %s --check-prefix=RELAY --implicit-check-not=WF129
// RUN: env LIBOMPTARGET_INFO=32 %run %t 2>&1 | FileCheck %s --check-prefix=LOG --implicit-check-not=Copying
// RUN: %{compile} -c -o %t.o -mllvm -warpfold-relay-arrays=false 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO-RELAY --implicit-check-not=WF129
// RUN: %{compile} -c -o %t.o -mllvm -warpfold-launch-staging=false 2>&1 | not grep WF408

#define LOOP(CLAUSES) _Pragma(#CLAUSES) for (int i = 0; i < 4096; i++)

struct Pair {
  int first, second;
};
#pragma omp declare reduction(+ : Pair : omp_out.second += omp_in.second)
void (*callback)();
#pragma omp declare target(callback)

void fixed(int *counts, double *sums) {
  // RELAY: arrays.cpp:[[#@LINE+3]]:{{.*}} only the last team updates the original array [WF129]
  // NO-RELAY: arrays.cpp:[[#@LINE+2]]:{{.*}} the kernel may update many times [WF451]
  // CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} at most 8192 bytes and is not present on the device [WF408]
  LOOP(omp target teams distribute parallel for reduction(+ : counts[0 : 256])) counts[i & 255]++;
  // CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} [WF408]
  LOOP(omp target teams distribute parallel for reduction(+ : sums[0 : 256])) sums[i & 255] += i;
  // CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} [WF408]
  LOOP(omp target teams distribute reduction(+ : sums [0:3]))
  sums[1] += i;
}

void varying(int *a, int *b, int n) {
  // RELAY-COUNT-2: arrays.cpp:[[#@LINE+2]]:{{.*}} if it has at most 4096 bytes [WF129]
  // CHECK-COUNT-2: arrays.cpp:[[#@LINE+1]]:{{.*}} at most 4096 bytes {{.*}} [WF408]
  LOOP(omp target teams distribute parallel for reduction(+ : a[0 : n], b[0 : n])) a[i % n]++, b[i % n]--;
}

void declined(int *counts, double *sums, Pair *pairs) {
  // CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} it is an array that is large, or {{.*}} [WF451]
  LOOP(omp target teams distribute parallel for reduction(+ : counts[0 : 2049])) counts[i & 2047]++;
  // One thread folds these.
  // CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} it is an array {{.*}} [WF451]
  LOOP(omp target teams distribute reduction(+ : sums [0:9]))
  sums[i % 9] += i;
  // A member alone may be present.
  // CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} it is an array {{.*}} [WF451]
  LOOP(omp target teams distribute parallel for reduction(+ : pairs[0 : 2])) pairs[i & 1].second++;
  // CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} the construct is 'nowait' [WF451]
  LOOP(omp target teams distribute parallel for reduction(+ : sums[0 : 4]) nowait) sums[i & 3]++;
}

// With no dynamic shared memory, each update goes to the original.
void withoutShare(int *counts, int n) {
  // CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} it is an array {{.*}} [WF451]
  LOOP(omp target teams distribute parallel for reduction(+ : counts[0 : n])) counts[i % n]++, callback();
}

int main() {
  int a[1025] = {}, b[1025] = {};
  double sums[256] = {};
  fixed(a, sums);
  varying(a, b, 1024);
  // LOG-COUNT-2: Copying data from host to device, {{.*}} Size=4100
  // LOG-COUNT-2: Copying data from device to host, {{.*}} Size=4100
  varying(a, b, 1025);
}
