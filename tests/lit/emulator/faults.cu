// Each fault is named, with its source line, and the program sees the status that a GPU gives.
// RUN: %emu_cuda -O2 -gline-tables-only %s -o %t
// RUN: for mode in never always; do for fault in $(%t); do \
// RUN:   %emu_run WARPFOLD_EMULATOR_OPTIMIZE=$mode %t $fault 2>&1; \
// RUN: done | FileCheck %s; done
//
// The report tells a wrong program from one that the emulator cannot judge.
// RUN: rm -f %t.json
// RUN: for fault in past_end unknown_ptx; do %emu_run WARPFOLD_EMULATOR_REPORT=%t.json %t $fault; done
// RUN: FileCheck %s --check-prefix=REPORT < %t.json
// REPORT: {"block":[64,1,1],"event":"launch","grid":[2,1,1],"kernel":"_Z8past_endPiS_i","version":1}
// REPORT-NEXT: {"event":"fault","kind":"out-of-bounds","message":"4-byte write
// REPORT-NEXT: "event":"launch"
// REPORT-NEXT: {"event":"unsupported","message":
//
// RUN: %emu_run WARPFOLD_EMULATOR_SEDE=1 %t past_end 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: WARPFOLD_EMULATOR_SEDE=1: no such setting
#include <cassert>
#include <cstdio>
#include <cstring>

// `data` has 63 elements, and `host` is ordinary host memory.
#define FAULT(name) __global__ void name(int *data, int *host, int one)

// CHECK: misaligned: 8-byte write at offset 4 of a 252-byte device allocation needs 8-byte alignment
// CHECK-SAME: faults.cu:[[@LINE+2]]; thread [0, 0, 0] of block [0, 0, 0]
// CHECK-NEXT: misaligned: cudaErrorMisalignedAddress
FAULT(misaligned) { *(long *)(data + one) = 1; }

// The back end merges these two stores into one, since the type promises 8-byte alignment.
// CHECK-NEXT: misaligned: 8-byte write at offset 4
// CHECK-NEXT: merged: cudaErrorMisalignedAddress
FAULT(merged) { *(int2 *)(data + one) = {one, 2}; }

// CHECK-NEXT: out-of-bounds: 4-byte write at offset 252 of a 252-byte device allocation {{.*}} thread [63, 0, 0]
// CHECK-NEXT: past_end: cudaErrorIllegalAddress
FAULT(past_end) { data[threadIdx.x] = 1; }

// CHECK-NEXT: out-of-bounds: 4-byte read at offset -4 of a 252-byte device allocation
// CHECK-NEXT: before_start: cudaErrorIllegalAddress
FAULT(before_start) { data[0] = data[-one]; }

// CHECK-NEXT: out-of-bounds: 4-byte write at offset 400000 of the block's shared memory
// CHECK-NEXT: past_shared: cudaErrorIllegalAddress
FAULT(past_shared) {
  __shared__ volatile int tile[8];
  tile[one * 100000] = 1;
}

// CHECK-NEXT: invalid-address: 4-byte write at 0x{{.*}}, which is not device memory
// CHECK-NEXT: host_pointer: cudaErrorIllegalAddress
FAULT(host_pointer) { *host = 1; }

// CHECK-NEXT: invalid-address: 4-byte write at 0xcdcdcdcdcdcdcdcd, which is an uninitialised pointer
// CHECK-NEXT: unset_pointer: cudaErrorIllegalAddress
FAULT(unset_pointer) { **(int **)data = 1; }

// CHECK-NEXT: invalid-address: call to 0x10, which is not a device function
// CHECK-NEXT: wild_call: cudaErrorIllegalAddress
FAULT(wild_call) { ((void (*)())(16l * one))(); }

// CHECK-NEXT: use-after-free: 4-byte write at offset 0 of a 8-byte block from device malloc, which is freed
// CHECK-NEXT: dangling: cudaErrorIllegalAddress
FAULT(dangling) {
  int *volatile block = (int *)malloc(8);
  free(block);
  *block = 1;
}

// CHECK-NEXT: invalid-free: free: a 8-byte block from device malloc is already freed
// CHECK-NEXT: double_free: cudaErrorLaunchFailure
FAULT(double_free) {
  void *volatile block = malloc(8);
  free(block);
  free(block);
}

// CHECK-NEXT: trap: the kernel trapped {{.*}} thread [40, 0, 0] of block [1, 0, 0]
// CHECK-NEXT: trap: cudaErrorLaunchFailure
FAULT(trap) {
  if (blockIdx.x == 1 && threadIdx.x == 40)
    __trap();
}

// CHECK-NEXT: assert: {{.*}}faults.cu:[[@LINE+2]]: `one == 2` failed
// CHECK-NEXT: assertion: cudaErrorAssert
FAULT(assertion) { assert(one == 2); }

// CHECK-NEXT: stack-overflow: the thread's stack is full in descend(int*, int)
// CHECK-NEXT: recursion: cudaErrorIllegalAddress
__device__ __noinline__ void descend(int *data, int depth) {
  if (depth)
    descend(data, depth + 1);
  *(volatile int *)data = depth;
}
FAULT(recursion) { descend(data, one); }

// CHECK-NEXT: deadlock: in block [0, 0, 0], 32 threads from thread 0 wait at barrier 1 for 64 threads
// CHECK-SAME: 32 threads from thread 32 wait at barrier 2 for 64 threads
// CHECK-NEXT: two_barriers: cudaErrorLaunchTimeout
FAULT(two_barriers) { asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 32)); }

// CHECK-NEXT: deadlock: every running block spins on memory that does not change
// CHECK-NEXT: endless_wait: cudaErrorLaunchTimeout
FAULT(endless_wait) {
  while (*(volatile int *)data != one)
    ;
}

// CHECK-NEXT: unsupported: the emulator does not have the inline PTX `vabsdiff4.u32.u32.u32 $0, $1, $1, $1`
// CHECK-NEXT: unknown_ptx: cudaErrorNotSupported
FAULT(unknown_ptx) { asm volatile("vabsdiff4.u32.u32.u32 %0, %1, %1, %1;" : "=r"(*data) : "r"(one)); }

// CHECK-NEXT: unsupported: the emulator does not have the function llvm.nvvm.read.ptx.sreg.pm0
// CHECK-NEXT: unknown_intrinsic: cudaErrorNotSupported
FAULT(unknown_intrinsic) { *data = __nvvm_read_ptx_sreg_pm0(); }

// A long loop that keeps reading one flag is not stuck.
// CHECK-NEXT: long_loop: cudaSuccess
FAULT(long_loop) {
  unsigned hash = one;
  if (blockIdx.x + threadIdx.x == 0)
    for (int i = 0; i < 20000000 && *(volatile int *)data != one; i++)
      hash = hash * 31 + i;
  atomicXor(data + 1, hash);
}

// What never runs need not be supported.
// CHECK-NEXT: unreached: cudaSuccess
FAULT(unreached) {
  if (one == 2)
    *data = __nvvm_read_ptx_sreg_pm0();
}

#define ENTRY(name) {#name, name}
const struct {
  const char *name;
  void (*kernel)(int *, int *, int);
} faults[] = {ENTRY(misaligned), ENTRY(merged), ENTRY(past_end), ENTRY(before_start),
              ENTRY(past_shared), ENTRY(host_pointer), ENTRY(unset_pointer), ENTRY(wild_call),
              ENTRY(dangling), ENTRY(double_free), ENTRY(trap), ENTRY(assertion),
              ENTRY(recursion), ENTRY(two_barriers), ENTRY(endless_wait), ENTRY(unknown_ptx),
              ENTRY(unknown_intrinsic), ENTRY(long_loop), ENTRY(unreached)};

int main(int argc, char **argv) {
  for (auto [name, kernel] : faults) {
    if (argc == 1) {
      std::puts(name);
    } else if (!std::strcmp(name, argv[1])) {
      int *data, host;
      cudaMalloc(&data, 63 * sizeof(int));
      kernel<<<2, 64>>>(data, &host, 1);
      std::printf("%s: %s\n", name, cudaGetErrorName(cudaDeviceSynchronize()));
    }
  }
}
