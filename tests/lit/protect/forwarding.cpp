// Loads and stores are hidden while OpenMPOpt runs, and afterwards only for an LTO link. A captured local still moves to the stack.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 %s | not grep 'inttoptr (i64 256\|call.*@__kmpc_alloc_shared'
// DEFINE: %{link} = %omp_ir %wf -O2 -foffload-lto -gline-tables-only -Rpass=warpfold-forwarding %s
// RUN: %{link} 2>%t.remarks | FileCheck %s
// RUN: %{link} 2>/dev/null | FileCheck %s --check-prefix=KERNEL
// RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
// RUN: %{link} -Xclang -mllvm -Xclang -warpfold-repair-forwarding=false 2>&1 | not grep 'inttoptr (i64 256\|WF542'

#pragma omp begin declare target
// CHECK-LABEL: define {{.*}} @get(
// CHECK: [[UNKNOWN:%[0-9]+]] = select i1 [[NEVER:%[0-9]+]], {{.*}}inttoptr (i64 256{{.*}}inttoptr (i64 512
// CHECK: [[ADDRESS:%[0-9]+]] = select i1 [[NEVER]], ptr [[UNKNOWN]], ptr %0
// CHECK: load i32, ptr [[ADDRESS]]
// REMARK: forwarding.cpp:[[#@LINE+1]]:{{.*}} [WF542]
extern "C" int get(const int *at) { return *at; }
#pragma omp end declare target

// The kernel's own arrays need no hiding.
// KERNEL-LABEL: define {{.*}} @__omp_offloading_{{.*}}captures
// KERNEL-NOT: inttoptr
// KERNEL: {{^}}}
void captures(int *out, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(out)
  for (int i = 0; i < n; i++) {
    int local = i;
    [&] { local++; }();
    out[i] = local;
  }
}
