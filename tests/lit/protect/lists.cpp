// OpenMPOpt never sees the lists through which the steps of a scan or a reduction reach their values.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %opt -passes='warpfold<early>' -pass-remarks=warpfold -S %t.ll 2> %t.remarks | not grep 'call.*@__warpfold_scan_step'
// RUN: FileCheck %s < %t.remarks
// RUN: %opt -passes='warpfold<early>' -warpfold-repair-lists=false -S %t.ll | grep 'call.*@__warpfold_scan_step'
// The C library then spoils freed memory, so that a read of it crashes.
// RUN: env GLIBC_TUNABLES=glibc.malloc.tcache_count=0 MALLOC_PERTURB_=165 %omp_ir %wf -O3 %s > /dev/null
// CHECK: the steps of this scan are inlined before OpenMPOpt sees them [WF306]

void offsets(int *x, int n) {
  int next = 0;
#pragma omp target is_device_ptr(x)
#pragma omp parallel for reduction(inscan, + : next)
  for (int i = 0; i < n; i++) {
    x[i] = next;
#pragma omp scan exclusive(next)
    next += i;
  }
}

long manySums(int n) {
  long a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, j = 0, k = 0, l = 0, m = 0;
#pragma omp target teams distribute parallel for reduction(+ : a, b, c, d, e, f, g, h, j, k, l, m)
  for (int i = 0; i < n; i++)
    a += i, b += i, c += i, d += i, e += i, f += i, g += i, h += i, j += i, k += i, l += i, m += i;
  return a + b + c + d + e + f + g + h + j + k + l + m;
}
