// A parameter that a region captures stays out of shared memory, unless one thread may change it for another.
// REQUIRES: llvm19+
// DEFINE: %{convert} = %omp_ir -O2 -Xclang -disable-llvm-passes %s -o %t.ll
// DEFINE: %{check} = %opt -passes=warpfold-reduce -S %t.ll | FileCheck %s
// RUN: %{convert} -DCHANGE= && %{check} --check-prefix=OWN
// RUN: %{convert} '-DCHANGE=values += shift++' && %{check} --check-prefix=OWN
// RUN: %{convert} '-DCHANGE=if (!omp_get_thread_num()) values += shift++' && %{check} --check-prefix=SHARED

// OWN: define {{.*}} @__omp_offloading
// OWN-NOT: store {{ptr|i32}} %{{.*}}, ptr {{.*}}@__warpfold_team_variable
// SHARED: define {{.*}} @__omp_offloading
// SHARED-DAG: store ptr %{{.*}}, ptr {{.*}}@__warpfold_team_variable
// SHARED-DAG: store i32 %{{.*}}, ptr {{.*}}@__warpfold_team_variable

extern "C" int omp_get_thread_num();

void reverse(int *values, int shift) {
#pragma omp target teams is_device_ptr(values) thread_limit(64)
  {
    int tile[64];
#pragma omp parallel
    {
      CHANGE;
      tile[omp_get_thread_num()] = values[omp_get_thread_num()] << shift;
#pragma omp barrier
      values[omp_get_thread_num()] = tile[63 - omp_get_thread_num()];
    }
  }
}
