// OpenMPOpt never sees the lists through which a scan's steps reach its values.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %opt -passes='warpfold<early>' -pass-remarks=warpfold -S %t.ll 2> %t.remarks | not grep 'call.*@__warpfold_scan_step'
// RUN: FileCheck %s < %t.remarks
// RUN: %opt -passes='warpfold<early>' -warpfold-repair-lists=false -S %t.ll | grep 'call.*@__warpfold_scan_step'
// CHECK: the steps of this scan are inlined before OpenMPOpt sees them [WF306]

void offsets(int *x, int n) {
  int next = 0;
#pragma omp target is_device_ptr(x)
#pragma omp parallel for reduction(inscan, + : next)
  for (int i = 0; i < n; i++) {
    x[i] = next;
#pragma omp scan exclusive(next)
    next += i;
  }
}
