// Lets one body serve as a CUDA case and as an OpenMP case.
#pragma once

#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif

// Returns its argument in a way that no optimiser can follow, so that calls through it stay virtual.
template <class T> BOTH T *hidden(T *object) {
  static volatile unsigned long zero = 0;
  return reinterpret_cast<T *>(reinterpret_cast<unsigned long>(object) + zero);
}
