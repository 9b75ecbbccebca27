// Outside target regions the host's code is the same as without the plugin.
// DEFINE: %{host} = %clangxx -fopenmp --offload-arch=sm_90 -nogpulib -nogpuinc --offload-host-only -S -emit-llvm %s -o -
// RUN: %{host} > %t.stock.ll
// RUN: %{host} %wf | diff %t.stock.ll -

struct Pair {
  long a, b;
};
#pragma omp declare reduction(+ : Pair : omp_out.a += omp_in.a)

void host(int *a, int n, int x, Pair pair) {
#pragma omp parallel for reduction(+ : pair, a[0 : n])
  for (int i = 0; i < n; i++)
    pair.a++, a[i]++;
#pragma omp parallel for reduction(inscan, + : x)
  for (int i = 0; i < n; i++) {
    x += i;
#pragma omp scan inclusive(x)
    a[i] = x;
  }
#pragma omp parallel for reduction(inscan, + : a[0 : n])
  for (int i = 0; i < n; i++) {
    a[0] += i;
#pragma omp scan inclusive(a[0 : n])
  }
}
