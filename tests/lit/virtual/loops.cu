// Small methods are inlined, and the indirect call leaves the loop unless threads meet in it.
// RUN: %cuda_ir %wf -O3 -fno-unroll-loops -Rpass=warpfold -Rpass-missed=warpfold %s 2> %t.remarks > %t.ll
// RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=WF204 < %t.remarks
// RUN: llvm-extract -S -func=repeat %t.ll | FileCheck %s --implicit-check-not='call {{.*}}apply' --implicit-check-not=warpfold-reoptimize
// RUN: %cuda_ir %wf -O3 -Xclang -mllvm -Xclang -warpfold-version-loops=false -Rpass=warpfold %s 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=WF204
// OFF: WF203

struct Step {
  __device__ virtual int apply(int x) const = 0;
};
struct Square : Step {
  __device__ int apply(int x) const override { return x * x + 1; }
};
struct Mix : Step {
  __device__ int apply(int x) const override { return x ^ (x >> 3); }
};
__device__ Step *make(bool which) { return which ? static_cast<Step *>(new Square) : new Mix; }

// The vtable pointer is read once before the loop, and again only in the copy with the indirect call.
// CHECK-LABEL: @repeat(
// CHECK-COUNT-2: load ptr, ptr %0
// CHECK-NOT: load ptr, ptr %0
extern "C" __device__ int repeat(const Step *step, int x, int n) {
  for (int i = 0; i < n; ++i)
    // REMARK: loops.cu:[[@LINE+2]]:{{.*}} virtual call tests for 'Square::apply(int) const', 'Mix::apply(int) const', and stays indirect for others [WF203]
    // REMARK: loops.cu:[[@LINE+1]]:{{.*}} the loop makes no indirect call; an unknown class continues in a copy of it [WF204]
    x = step->apply(x);
  return x;
}

__device__ __noinline__ void meet() { __syncthreads(); }

extern "C" __device__ int barrier(const Step *step, int x, int n) {
  for (int i = 0; i < n; ++i) {
    // REMARK: loops.cu:[[@LINE+2]]:{{.*}} [WF203]
    // REMARK: loops.cu:[[@LINE+1]]:{{.*}} the indirect call stays in its loop: the loop may synchronise threads{{.*}} [WF207]
    x = step->apply(x);
    meet();
  }
  return x;
}
