// nvlink lets a kernel have more than 48 KiB of static shared memory. What counts is all that it reaches, also through
// the pointer to a parallel region.
// RUN: for level in -O0 -O2; do \
// RUN:   %emu_omp_c $level %s -o %t || exit; \
// RUN:   (%emu_run %t || true) 2>&1 | FileCheck %s || exit; \
// RUN: done
#include <omp.h>
#include <stdio.h>

#pragma omp begin declare target
volatile int left[7000], right[7000];
#pragma omp allocate(left, right) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target

int main() {
  setbuf(stdout, NULL);
#pragma omp target parallel for
  for (int i = 0; i < 7000; i++)
    left[i] = i;
#pragma omp target parallel for
  for (int i = 0; i < 7000; i++)
    right[i] = i;
  // CHECK-NOT: warpfold-emulator
  // CHECK: each alone fits
  puts("each alone fits");

  // CHECK-NEXT: shared-limit: 5{{[6-8]...}} bytes of static shared memory, above the portable 49152
  // CHECK-SAME: kernel {{.*}}_main_l[[@LINE+1]]
#pragma omp target parallel for
  for (int i = 0; i < 7000; i++)
    left[i] = right[i] = i;
}
