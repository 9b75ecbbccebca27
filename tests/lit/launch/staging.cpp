// Which reduction variables pass through pinned memory, and why the others do not.
// REQUIRES: llvm19+
// DEFINE: %{remarks} = %omp %wf -nogpulib --offload-host-only -fopenmp-version=51 -S -emit-llvm -o /dev/null %s \
// DEFINE:   -Rpass=warpfold-launch -Rpass-missed=warpfold-launch -fno-caret-diagnostics \
// DEFINE:   -Xclang -mllvm -Xclang -warpfold-launch-shape=false -Xclang -mllvm -Xclang -warpfold-launch-polling=false
// RUN: %{remarks} -O0 -g 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %{remarks} -O2 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %{remarks} -DUNIFIED 2>&1 | FileCheck %s --check-prefix=UNIFIED --implicit-check-not=WF401
// RUN: %{remarks} -Xclang -mllvm -Xclang -warpfold-launch-staging=false 2>&1 | count 0

#ifdef UNIFIED
#pragma omp requires unified_shared_memory
#endif
// UNIFIED: stays mapped: the file requires unified shared memory [WF451]

template <int N>
struct Doubles {
  double v[N];
};
#pragma omp declare reduction(first : Doubles<16>, Doubles<17> : omp_out.v[0] += omp_in.v[0]) initializer(omp_priv = {})
#pragma omp declare reduction(seeded : Doubles<2> : omp_out.v[0] += omp_in.v[0]) initializer(omp_priv = omp_orig)

void staged(int n, float &f, _Complex double &z, Doubles<16> &d) {
  // CHECK: remark: reduction variable of 4 bytes passes through pinned memory {{.*}} [WF401]
#pragma omp target teams distribute parallel for reduction(+ : f)
  for (int i = 0; i < n; i++)
    f += i;
  // CHECK: remark: reduction variable of 16 bytes passes
#pragma omp target map(always, tofrom : z)
#pragma omp teams distribute reduction(+ : z)
  for (int i = 0; i < n; i++)
    z += i;
  // CHECK: remark: reduction variable of 128 bytes passes
#pragma omp target parallel for reduction(first : d)
  for (int i = 0; i < n; i++)
    d.v[0] += i;
}

void mapped(int n, int &s, int (&a)[2], Doubles<17> &large, Doubles<2> &seed) {
  // CHECK: remark: reduction variable stays mapped: it is an array that is large, or that the kernel may update many times [WF451]
#pragma omp target teams distribute parallel for reduction(+ : a)
  for (int i = 0; i < n; i++)
    a[i & 1]++;
  // CHECK: remark: reduction variable stays mapped: it is larger than 128 bytes
#pragma omp target teams distribute parallel for reduction(first : large)
  for (int i = 0; i < n; i++)
    large.v[0] += i;
  // CHECK: remark: reduction variable stays mapped: the region uses it outside the final fold
#pragma omp target teams distribute parallel for reduction(seeded : seed)
  for (int i = 0; i < n; i++)
    seed.v[0] += i;
  // CHECK: remark: reduction variable stays mapped: its map type is not a plain 'tofrom'
#pragma omp target teams distribute parallel for reduction(+ : s) map(present, tofrom : s)
  for (int i = 0; i < n; i++)
    s += i;
  // CHECK: remark: reduction variable stays mapped: the construct is 'nowait'
#pragma omp target teams distribute parallel for reduction(+ : s) nowait
  for (int i = 0; i < n; i++)
    s += i;
}

// These fold many times, or not at all, so there is nothing to report.
void repeated(int n, int &s) {
#pragma omp target map(tofrom : s)
  for (int r = 0; r < n; r++) {
#pragma omp parallel for reduction(+ : s)
    for (int i = 0; i < n; i++)
      s += i;
  }
#pragma omp target teams distribute parallel for map(tofrom : s)
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    s += i;
  }
}
