// The team's copy of a reference gets the size of its object. A reference that the region declares keeps its own.
// RUN: %omp_ir -O0 %s > %t.ll
// RUN: %opt -passes=warpfold-repair -pass-remarks=warpfold -S %t.ll 2>%t.err | FileCheck %s
// RUN: grep WF513 %t.err | count 1
// CHECK: [[COPY:%.*]] = call {{.*}}@__kmpc_alloc_shared(i64 320)
// CHECK: call void @__kmpc_free_shared(ptr [[COPY]], i64 320)

// RUN: %opt -passes=warpfold-repair -warpfold-repair-references=false -S %t.ll | not grep '_shared(.*i64 320'

struct Row {
  long x[40];
};

void sum(long &total, Row &row, Row *rows) {
#pragma omp target teams distribute reduction(+ : total) private(row)
  for (int j = 0; j < 9; j++) {
    Row &other = rows[j];
    row = other;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < 40; i++)
      total += row.x[i] * other.x[i];
  }
}
