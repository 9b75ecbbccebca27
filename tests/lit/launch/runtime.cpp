// What reaches libomptarget, read from its own log.
// REQUIRES: emulator, device-runtime, llvm19+
// RUN: %omp %wf %emulated -O2 %s -o %t
// RUN: env LIBOMPTARGET_INFO=24 %run %t 2>&1 | FileCheck %s --check-prefixes=CHECK,CHOSEN
// RUN: env LIBOMPTARGET_INFO=24 OMP_NUM_TEAMS=3 %run %t 2>&1 | FileCheck %s --check-prefixes=CHECK,ENVIRONMENT
// RUN: env LIBOMPTARGET_INFO=24 %run %t call 2>&1 | FileCheck %s --check-prefixes=CHECK,CALL
// RUN: env OMP_TARGET_OFFLOAD=disabled %t | FileCheck %s --check-prefix=HOST

#include <cstdio>
#include <omp.h>

// CHECK-NOT: Creating new map entry
// CHOSEN: Launching kernel {{.*}} with 1 blocks and 128 threads
// ENVIRONMENT: Launching kernel {{.*}} with 3 blocks and 32 threads
// CALL: Launching kernel {{.*}} with 16 blocks and 32 threads
// CHECK-NOT: Creating new map entry
// CHECK: sum 130817
// HOST: sum 130817
int main(int argc, char **) {
  if (argc > 1)
    omp_set_num_teams(16);
  int s = 1;
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < 512; i++)
    s += i;
  std::printf("sum %d\n", s);
}
