// A private copy with no initializer clause starts like a static variable: zero, and then constructed.
// RUN: %omp_ir -O0 %s > %t.ll
// RUN: %opt -passes=warpfold-repair -pass-remarks=warpfold -S %t.ll 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// REMARK: [WF502]
// CHECK: call void @llvm.memset{{.*}}(ptr {{.*}}[[COPY:%[a-z0-9.]+]], i8 0, i64 16,
// CHECK: call void @_ZN5TallyC1Ev(ptr {{.*}}[[COPY]])

// RUN: %opt -passes=warpfold-repair -warpfold-repair-zeroing=false -S %t.ll | not grep llvm.memset

struct Tally {
  long sum;
  long version = 1;
};
#pragma omp declare reduction(+ : Tally : omp_out.sum += omp_in.sum)

void sum(Tally &total) {
#pragma omp target parallel reduction(+ : total)
  total.sum++;
}
