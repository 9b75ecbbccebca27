// An atomic on the stack is a fault exactly where the back end emits an `atom` instruction for it.
// RUN: %emu_cuda -O2 -gline-tables-only %s -o %t
// RUN: for mode in never always; do for case in $(%t); do \
// RUN:   %emu_run WARPFOLD_EMULATOR_OPTIMIZE=$mode %t $case 2>&1; \
// RUN: done | FileCheck %s; done
// RUN: %cuda -O2 --cuda-device-only -S %s -o - | FileCheck %s --check-prefix=PTX
//
// Unoptimised, the back end proves nothing.
// RUN: %emu_cuda -O0 %s -o %t.O0
// RUN: %emu_run %t.O0 proved_local 2>&1 | FileCheck %s --check-prefix=UNOPTIMISED
// UNOPTIMISED: stack-atomic:
#include <cstdio>
#include <cstring>

// `data` has two elements, which start at zero.
#define CASE(name) extern "C" __global__ void name(int *data, int one)

// CHECK: stack-atomic: atomic operation on the thread's stack in one_of_two {{.*}} thread [1, 0, 0]
// CHECK-NEXT: one_of_two: cudaErrorInvalidAddressSpace
CASE(one_of_two) {
  int own = 0;
  atomicAdd(threadIdx.x == one ? &own : data, 1);
  data[1] = own;
}

// The address is known to be in bounds, so the access itself is not checked.
// CHECK-NEXT: stack-atomic:
// CHECK-NEXT: whole_variable: cudaErrorInvalidAddressSpace
// PTX-LABEL: .entry whole_variable
// PTX: atom.
CASE(whole_variable) {
  int own = one;
  data[0] = atomicAdd(&own, 1);
}

// Inlining by the emulator must not hide it.
// CHECK-NEXT: stack-atomic: {{.*}} kernel in_callee
// CHECK-NEXT: in_callee: cudaErrorInvalidAddressSpace
__device__ __noinline__ void increment(int *at) { atomicAdd(at, 1); }
CASE(in_callee) {
  int own[2] = {};
  increment(own + one);
  data[0] = own[1];
}

__device__ int *hidden(int *volatile pointer) { return pointer; }

// CHECK-NEXT: stack-atomic:
// CHECK-NEXT: exchange: cudaErrorInvalidAddressSpace
CASE(exchange) {
  int own = 0;
  data[0] = atomicCAS(hidden(&own), 0, 1);
}

// CHECK-NEXT: stack-atomic:
// CHECK-NEXT: intrinsic: cudaErrorInvalidAddressSpace
CASE(intrinsic) {
  int own = 0;
  data[0] = atomicAdd_block(hidden(&own), 1);
}

// CHECK-NEXT: stack-atomic:
// CHECK-NEXT: assembly: cudaErrorInvalidAddressSpace
CASE(assembly) {
  int own = 0;
  asm volatile("red.add.u32 [%0], 1;" ::"l"(&own) : "memory");
}

// CHECK-NEXT: proved_local: cudaSuccess 6
// PTX-LABEL: .entry proved_local
// PTX-NOT: atom.
// PTX: ret;
CASE(proved_local) {
  int own[4] = {1, 2, 3, 4};
  atomicAdd(own + one, 4);
  data[0] = own[one];
}

// Atomic loads and stores are `ld` and `st`.
// CHECK-NEXT: load_and_store: cudaSuccess 7
CASE(load_and_store) {
  int own;
  __atomic_store_n(hidden(&own), 7, __ATOMIC_RELAXED);
  data[0] = __atomic_load_n(hidden(&own), __ATOMIC_RELAXED);
}

// CHECK-NEXT: stack_not_chosen: cudaSuccess 2
CASE(stack_not_chosen) {
  __shared__ int common;
  int own = common = 0;
  __syncthreads();
  atomicAdd(one ? &common : &own, 1);
  __syncthreads();
  data[0] = common + own;
}

#define ENTRY(name) {#name, name}
const struct {
  const char *name;
  void (*kernel)(int *, int);
} cases[] = {ENTRY(one_of_two), ENTRY(whole_variable), ENTRY(in_callee), ENTRY(exchange), ENTRY(intrinsic),
             ENTRY(assembly), ENTRY(proved_local), ENTRY(load_and_store), ENTRY(stack_not_chosen)};

int main(int argc, char **argv) {
  for (auto [name, kernel] : cases) {
    if (argc == 1) {
      std::puts(name);
    } else if (!std::strcmp(name, argv[1])) {
      int *data;
      cudaMallocManaged(&data, 2 * sizeof(int));
      kernel<<<1, 2>>>(data, 1);
      const cudaError_t status = cudaDeviceSynchronize();
      std::printf("%s: %s %d\n", name, cudaGetErrorName(status), data[0]);
    }
  }
}
