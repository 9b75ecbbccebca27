// The fold of a maximum takes a form whose comparison OpenMPOpt cannot drop.
// RUN: %omp_ir -O0 %s > %t.ll
// RUN: %opt -passes='warpfold<reduce>' -pass-remarks=warpfold -S %t.ll 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// REMARK: OpenMPOpt cannot drop its comparison [WF505]
// CHECK: call i64 @llvm.smax.i64(

// RUN: %opt -passes='warpfold<reduce>' -warpfold-repair-min-max=false -S %t.ll | not grep 'call i64 @llvm.smax'

void largest(long &most) {
#pragma omp target parallel reduction(max : most)
  most = 7;
}
