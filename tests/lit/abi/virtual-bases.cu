// clang 19 casts the table of virtual bases between address spaces with a bitcast, which aborts the back end.
// REQUIRES: llvm19
// RUN: not %cuda -O0 --offload-device-only -fno-crash-diagnostics -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=STOCK
// RUN: %cuda %wf -O0 --offload-device-only -Rpass=warpfold -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %cuda_ir %wf -O0 %s | opt -S | FileCheck %s
// RUN: not %cuda %wf -O0 --offload-device-only -fno-crash-diagnostics -Xclang -mllvm -Xclang -warpfold-repair-vtt-cast=false \
// RUN:   -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=STOCK
// STOCK: Cannot cast between two non-generic address spaces
// REMARK: repaired the address space of the table of virtual bases [WF253]
// CHECK: call void @_ZN6MiddleC2Ev({{.*}} addrspacecast ({{.*}}@_ZTT6Bottom

struct Top {
  int top = 1;
  __device__ virtual ~Top() {}
};
struct Middle : virtual Top {};
struct Bottom : Middle {};

__global__ void kernel(int *out) { *out = Bottom().top; }
