extern "C" int __kmpc_gpu_future_reduce_nowait(int value) { return value; }
#pragma omp declare target(__kmpc_gpu_future_reduce_nowait)
