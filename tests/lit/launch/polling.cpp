// The context polls during a short launch, sleeps during one that follows a long launch, and is left as it was found.
// REQUIRES: emulator, device-runtime, llvm19+
// RUN: %omp %wf %emulated -O1 %s -ldl -Wl,--wrap=__tgt_target_kernel,--wrap=clock_gettime -o %t -Rpass=warpfold-launch 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: %run %t | FileCheck %s

// REMARK: the host polls for the end of short launches instead of sleeping [WF403]

#include <cstdio>
#include <ctime>
#include <dlfcn.h>

void show(const char *when) {
  unsigned flags = 0;
  int active;
  reinterpret_cast<int (*)(int, unsigned *, int *)>(dlsym(RTLD_DEFAULT, "cuDevicePrimaryCtxGetState"))(0, &flags, &active);
  std::printf("%s %s\n", when, (flags & 7) == 4 ? "sleeps" : "polls");
}

// The runtime's clock moves only as the test says.
long seconds = 0, launch_seconds = 0;
extern "C" int __wrap_clock_gettime(clockid_t, timespec *time) { return *time = {seconds, 0}, 0; }
extern "C" int __real___tgt_target_kernel(void *, long, int, int, void *, void *);
extern "C" int __wrap___tgt_target_kernel(void *location, long device, int teams, int threads, void *id, void *args) {
  show("launch");
  seconds += launch_seconds;
  return __real___tgt_target_kernel(location, device, teams, threads, id, args);
}

void reduce(long takes) {
  launch_seconds = takes;
  int s = 0;
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < 8; i++)
    s += i;
}

int main() {
  reduce(0);     // CHECK: launch polls
  show("after"); // CHECK-NEXT: after sleeps
  reduce(1);     // CHECK-NEXT: launch polls
  reduce(1);     // CHECK-NEXT: launch sleeps
  reduce(0);     // CHECK-NEXT: launch sleeps
  reduce(0);     // CHECK-NEXT: launch polls
  show("after"); // CHECK-NEXT: after sleeps
}
