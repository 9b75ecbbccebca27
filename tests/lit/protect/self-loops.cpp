// A write that may repeat seems to loop by itself while OpenMPOpt runs, and afterwards only for an LTO link.
// REQUIRES: llvm19+
// DEFINE: %{during} = %omp_ir %wf -O2 -mllvm -print-after-all -mllvm -filter-print-funcs=count,once %s
// RUN: %{during} 2>&1 >/dev/null | FileCheck %s --check-prefix=DURING
// RUN: %{during} -Xclang -mllvm -Xclang -warpfold-repair-earlier-rounds=false 2>&1 | not grep warpfold.self_loop
// RUN: %omp_ir %wf -O2 %s | not grep warpfold.self_loop

// DURING: IR Dump After WarpfoldAroundOpenMPOptPass on count
// DURING: store {{.*}}
// DURING-NEXT: @llvm.nvvm.read.ptx.sreg.nctaid.x
// DURING-NEXT: @llvm.nvvm.read.ptx.sreg.nctaid.x
// DURING-NEXT: icmp ne
// DURING-NEXT: br {{.*}} !warpfold.self_loop
// DURING: IR Dump After WarpfoldAroundOpenMPOptPass on once
// DURING-NOT: warpfold.self_loop
// DURING: IR Dump After {{.*}}OpenMPOptPass

// RUN: %omp_ir %wf -O2 -foffload-lto -gline-tables-only -Rpass=warpfold-self-loops %s \
// RUN:   -Xclang -mllvm -Xclang -warpfold-host-objects=false 2>%t.remarks | FileCheck %s --check-prefix=LINK
// RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=WF < %t.remarks

#pragma omp begin declare target
extern "C" void count(volatile int *counter, int rounds) {
  while (rounds--)
    // REMARK: self-loops.cpp:[[#@LINE+1]]:{{.*}} [WF541]
    *counter = 1;
}

// The link may inline this into a loop.
// LINK-LABEL: define {{.*}} @once(
// LINK: [[OWN:[0-9]+]]: {{.*}} preds
// LINK-NEXT: store i32 1
// LINK-NEXT: nctaid.x
// LINK-NEXT: nctaid.x
// LINK-NEXT: icmp ne
// LINK-NEXT: br i1 %{{.*}}, label %[[OWN]],
// REMARK: self-loops.cpp:[[#@LINE+1]]:{{.*}} [WF541]
extern "C" void once(int *counter) { *counter = 1; }

// LINK-LABEL: define {{.*}} @reads(
// LINK-NOT: br i1
// LINK: ret i32
extern "C" int reads(const int *counter) { return *counter; }

// LINK-LABEL: define {{.*}} @jumps(
// LINK-NOT: nctaid.x
// LINK: callbr
// LINK-NOT: nctaid.x
// LINK: ret void
extern "C" void jumps(int rounds) {
  while (rounds--)
    asm goto("" ::: "memory" : end);
end:;
}
#pragma omp end declare target
