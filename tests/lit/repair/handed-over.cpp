// A scalar that each thread writes before it reads stays in that thread. Many programs leave out `private` for it.
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-repair %s 2>&1 >/dev/null | grep WF106 | count 1
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-repair -DTEMPORARIES %s 2>&1 >/dev/null | not grep WF106

void fetch(int *);

void square(int *x, int n, int own) {
#pragma omp target
#pragma omp teams distribute parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic capture
    own = x[n]++;
    x[i] = own * own;
  }
#pragma omp target parallel
  for (int round = 0; round < 2; round++) {
#pragma omp for
    for (int i = 0; i < n; i++) {
      if (x[i] < 0)
        fetch(&own);
      x[i] = x[i] < 0 ? own : 0;
    }
#ifndef TEMPORARIES
    x[n] = own;
#endif
  }
}
