// A loop with no teams is shared among several, and the host launches the kernel's twin.
// REQUIRES: llvm19+
// DEFINE: %{device} = %omp_ir %wf -Rpass=warpfold %s -o %t.ll 2>&1
// RUN: %{device} -O2 | grep 'WF118\|WF305' | sort -t: -k2n | FileCheck %s --implicit-check-not=WF
// RUN: FileCheck %s --check-prefix=IR < %t.ll
// RUN: %{device} -O2 -g | grep 'WF118\|WF305' | sort -t: -k2n | FileCheck %s --implicit-check-not=WF
// RUN: FileCheck %s --check-prefix=IR < %t.ll
// RUN: %{device} -O2 -mllvm -warpfold-whole=false | not grep 'WF118\|WF305'
// RUN: not grep _whole %t.ll

// The back end must know each twin for a kernel without reading its annotations.
// IR-COUNT-5: define {{.*}} ptx_kernel {{.*}}@__omp_offloading_{{.*}}_whole(

// A twin has no bound on its block size, so ptxas needs telling to issue a batch's loads together.
// RUN: %omp_ir %wf -O3 %s | FileCheck %s --check-prefix=LOADS
// LOADS: define {{.*}}sum{{.*}}_whole(
// LOADS: asm sideeffect "pmevent.mask 0;"

double sum(const double *x, long n) {
  double total = 0;
  // CHECK: fires.cpp:[[#@LINE+1]]:{{.*}} [WF118]
#pragma omp target parallel for reduction(+ : total) is_device_ptr(x)
  for (long i = 0; i < n; i++)
    total += x[i];
  return total;
}

void fill(int *x, int n) {
  // CHECK: fires.cpp:[[#@LINE+1]]:{{.*}} [WF118]
#pragma omp target parallel for is_device_ptr(x)
  for (int i = 0; i < n; i++)
    x[i] = i;
}

// The loop writes no memory, so the code before it may read any.
void mean(float *x, const int *count) {
#pragma omp target is_device_ptr(x, count)
  {
    const int n = *count;
    float total = 0;
    // CHECK: fires.cpp:[[#@LINE+1]]:{{.*}} [WF118]
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < n; i++)
      total += x[i];
    x[0] = total / n;
  }
}

int prefixes(int *x, int n) {
  int total = 0;
#pragma omp target is_device_ptr(x) map(total)
  // CHECK: fires.cpp:[[#@LINE+1]]:{{.*}} in batches of 32 [WF305]
#pragma omp parallel for reduction(inscan, + : total)
  for (int i = 0; i < n; i++) {
    total += x[i];
#pragma omp scan inclusive(total)
    x[i] = total;
  }
  return total;
}

struct Map {
  int factor, offset;
};
static Map then(Map a, Map b) { return {a.factor * b.factor, a.offset * b.factor + b.offset}; }
#pragma omp declare reduction(then:Map : omp_out = then(omp_out, omp_in)) initializer(omp_priv = Map{1, 0})

// Clang reads the bound before the region, for a buffer that goes. The arguments' temporaries do not prevent batches.
void recurrence(Map *maps, const int *count) {
#pragma omp target is_device_ptr(maps, count)
  {
    Map map = {1, 0};
    // CHECK: fires.cpp:[[#@LINE+1]]:{{.*}} in batches of 16 [WF305]
#pragma omp parallel for reduction(inscan, then : map)
    for (int i = 0; i < *count; i++) {
      map = then(map, maps[i]);
#pragma omp scan inclusive(map)
      maps[i] = map;
    }
  }
}
