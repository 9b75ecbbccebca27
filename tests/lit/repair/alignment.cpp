// The runtime aligns to 16 bytes, so a private copy that needs 64 gets a larger allocation and skips its start.
// RUN: %omp_ir -O0 %s > %t.ll
// RUN: %opt -passes=warpfold-repair -pass-remarks=warpfold -S %t.ll 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// REMARK: private copy is aligned to 64 bytes{{.*}} [WF503]
// CHECK: [[COPY:%.*]] = call {{.*}}@__kmpc_alloc_shared(i64 128)
// CHECK: [[SKIP:%.*]] = and i64 %{{.*}}, 63
// CHECK: getelementptr {{.*}}i8, ptr [[COPY]], i64 [[SKIP]]
// CHECK: call void @__kmpc_free_shared(ptr [[COPY]], i64 128)

// RUN: %opt -passes=warpfold-repair -warpfold-repair-alignment=false -S %t.ll | FileCheck %s --check-prefix=OFF
// OFF: call {{.*}}@__kmpc_alloc_shared(i64 64)

struct alignas(64) Line {
  long sum;
};
#pragma omp declare reduction(+ : Line : omp_out.sum += omp_in.sum) initializer(omp_priv = {})

void sum(Line &total) {
#pragma omp target teams distribute reduction(+ : total)
  for (int i = 0; i < 9; i++)
#pragma omp parallel reduction(+ : total)
    total.sum++;
}
