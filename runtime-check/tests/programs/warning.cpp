// Right, but the plugin warns of a function that it takes for an unknown part of the OpenMP runtime.
#include <cstdio>
extern "C" int __kmpc_gpu_future_reduce_nowait(int);
#pragma omp declare target(__kmpc_gpu_future_reduce_nowait)
// warpfold-check: source parts/future.cpp
int main() {
  int one = 0;
#pragma omp target map(one)
  one = __kmpc_gpu_future_reduce_nowait(1);
  std::printf("%d\n", one);
}
