// The context keeps the flags that it had before the program started, so by default the host polls.
// REQUIRES: emulator, device-runtime, llvm19+
// DEFINE: %{build} = %omp %wf %emulated -O1 %s -ldl
// RUN: %{build} -o %t -Rpass=warpfold-launch 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %run %t | FileCheck %s --check-prefix=POLLS
// RUN: env OMP_WAIT_POLICY=PASSIVE %run %t | FileCheck %s --check-prefix=SLEEPS
// RUN: env EARLY_FLAGS=130 %run %t | FileCheck %s --check-prefix=OWN
// RUN: env EARLY_FLAGS=4 %run %t | FileCheck %s --check-prefix=SLEEPS

// RUN: %{build} -o %t.off -Xclang -mllvm -Xclang -warpfold-launch-polling=false
// RUN: %run %t.off | FileCheck %s --check-prefix=SLEEPS
// RUN: %{build} -o %t.nowait -DCLAUSE=nowait
// RUN: %run %t.nowait | FileCheck %s --check-prefix=SLEEPS

// The same from a library that is loaded later, which lets go of the context when it is unloaded.
// RUN: %{build} -shared -fPIC -o %t.so
// RUN: %clang %S/Inputs/load.c -ldl -o %t.load
// RUN: %run %t.load %t.so | FileCheck %s --check-prefixes=POLLS,UNLOADED

// REMARK: the host polls for the end of launches instead of sleeping [WF403]
// POLLS: sum 28, flags 0, active 1
// SLEEPS: sum 28, flags 4, active 1
// OWN: sum 28, flags 130, active 1
// UNLOADED: after unloading, active 0

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

#ifndef CLAUSE
#define CLAUSE
#endif

template <class... Arguments>
void driver(const char *name, Arguments... arguments) {
  reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so", RTLD_LAZY), name))(arguments...);
}

// As a library that the program links would.
[[gnu::constructor(50)]] static void set_flags() {
  if (const char *flags = std::getenv("EARLY_FLAGS")) {
    driver("cuInit", 0);
    driver("cuDevicePrimaryCtxSetFlags_v2", 0, std::atoi(flags));
  }
}

extern "C" int run() {
  int s = 0, flags, active;
#pragma omp target teams distribute parallel for reduction(+ : s) CLAUSE
  for (int i = 0; i < 8; i++)
    s += i;
#pragma omp taskwait
  driver("cuDevicePrimaryCtxGetState", 0, &flags, &active);
  std::printf("sum %d, flags %d, active %d\n", s, flags, active);
  return 0;
}

int main() { return run(); }
