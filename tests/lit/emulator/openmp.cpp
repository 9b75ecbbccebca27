// Stock clang's device runtime in its modes, in a program of a C++ file and a C file.
// RUN: for level in "-O0 -g" "-O2 -foffload-lto"; do \
// RUN:   %emu_omp_c $level -c %S/Inputs/twice.c -o %t.o && %emu_omp $level %s %t.o -o %t || exit; \
// RUN:   %emu_run %t 2>&1 | FileCheck %s || exit; \
// RUN:   %emu_run WARPFOLD_EMULATOR_SEED=5 %t 2>&1 | FileCheck %s || exit; \
// RUN: done
//
// A program built without the capture pass is refused, with the remedy.
// RUN: %omp_c %S/Inputs/twice.c -DALONE -o %t.plain
// RUN: (%emu_run %t.plain || true) 2>&1 | FileCheck %s --check-prefix=PLAIN
// PLAIN: unsupported: the device image holds no LLVM IR: build it with -fpass-plugin=
#include <cstdio>
#include <omp.h>

#pragma omp begin declare target
extern "C" int twice(int);
extern "C" int calls;
struct Counter {
  int value;
  Counter() : value(twice(21)) {}
  ~Counter() { twice(value); }
} constructed;
#pragma omp end declare target

int main() {
  // CHECK: on the device 1, constructed 42, calls 1
#pragma omp target
  printf("on the device %d, constructed %d, calls %d\n", !omp_is_initial_device(), constructed.value, calls);

  // CHECK: chunked 999000
  long sum = 0;
#pragma omp target teams distribute parallel for schedule(static, 3) reduction(+ : sum) num_teams(3)
  for (int i = 0; i < 1000; i++)
    sum += twice(i);
  std::printf("chunked %ld\n", sum);

  // CHECK: generic 4
  int entered = 0;
#pragma omp target teams num_teams(4) thread_limit(64) map(entered)
  {
    int team = twice(0);
#pragma omp parallel
    {
#pragma omp atomic
      team++;
#pragma omp barrier
#pragma omp single
#pragma omp atomic
      entered += team == omp_get_num_threads() && team >= 32;
    }
  }
  std::printf("generic %d\n", entered);

  // Some lanes of a warp reduce while the rest wait for the region's end.
  // CHECK: partial 5 33 70
  std::printf("partial");
  for (int threads : (int[]){5, 33, 70}) {
    int count = 0;
#pragma omp target teams num_teams(1) thread_limit(128) map(count)
#pragma omp parallel num_threads(threads) reduction(+ : count)
    count++;
    std::printf(" %d", count);
  }

  // CHECK: nowait 4950 4950 4950 4950
  int sums[4] = {};
  for (int &each : sums) {
#pragma omp target teams distribute parallel for reduction(+ : each) map(each) nowait
    for (int i = 0; i < 100; i++)
      each += i;
  }
#pragma omp taskwait
  std::printf("\nnowait %d %d %d %d\n", sums[0], sums[1], sums[2], sums[3]);
  // The device's destructors run while the process ends.
  // CHECK-NOT: warpfold-emulator
}
