// A region must take on the device the variables that the host passes, or the first of them.
// REQUIRES: llvm19
// RUN: %omp %wf -c %s -o %t.o && not grep __warpfold_captures %t.o
// RUN: not %omp %wf -c -DMIXED %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %omp %wf -c -O2 -foffload-lto -DMIXED %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:

void trailing(int *out, int value, int onHost) {
#pragma omp target
  {
    *out = value;
#ifndef __NVPTX__
    *out = onHost;
#endif
  }
}

#ifdef MIXED
template <class T>
void leading(T *out, T value, T onHost) {
  // CHECK: capture-order.cpp:[[#@LINE+1]]:{{.*}} error: the host and device versions of this region{{.*}} [WF160]
#pragma omp target
  {
#ifndef __NVPTX__
    value += onHost;
#endif
    *out = value;
  }
}
template void leading(int *, int, int);
#endif
