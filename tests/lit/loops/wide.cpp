// Narrow elements are loaded 16 bytes at a time only if every iteration loads the next one.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-reduce -Rpass-missed=warpfold-reduce %s 2>%t.err | FileCheck %s --check-prefix=IR
// RUN: grep -E 'WF122|WF164' %t.err | sort -t: -k2n | FileCheck %s
// RUN: %omp_ir %wf -O2 -mllvm -warpfold-wide-loads=false %s | not grep -E 'load <(4 x i32|16 x i8)>'

// IR-COUNT-4: load <{{4 x i32|16 x i8}}>, {{.*}} align 16

#define TEXT(...) #__VA_ARGS__
#define LOOP(CLAUSES, ...) \
  _Pragma(TEXT(omp target teams distribute parallel for CLAUSES is_device_ptr(x, y, w))) for (int i = 0; i < n; i++) { __VA_ARGS__; }
#define SUM(...) LOOP(reduction(+ : s), __VA_ARGS__)

void narrow(unsigned char *x, const short *y, const double *w, int n, long s, bool ok, int (&h)[256]) {
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} loop loads its narrow elements 16 bytes at a time where they are aligned [WF122]
  SUM(if (x[i] >= 'a' && x[i] <= 'z') s++)
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} [WF122]
  SUM(const int at = n + i; s += x[at] * y[i] * long(w[x[at]]))
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} [WF122]
  LOOP(reduction(+ : h), h[x[i]]++)
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} [WF122]
  LOOP(reduction(&& : ok), ok = ok && x[i] < 128)

  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} loop loads its narrow elements one by one: not every iteration loads them [WF164]
  SUM(if (i < 99) s += x[i])
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} one by one: not every iteration loads them
  LOOP(reduction(&& : ok), ok = i < 99; ok = ok && x[i] < 128)
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} one by one: they are not consecutive
  SUM(s += x[2 * i] + y[n - i])
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} one by one: they are not consecutive
  SUM(int at = i; if (i % 2) at = 0; s += x[at])
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} one by one: it also uses its counter to reach other memory
  SUM(s += x[i] * long(w[i]))
  // CHECK: wide.cpp:[[#@LINE+1]]:{{.*}} one by one: it is not one fused and tiled loop
  SUM(s += x[i]; x[i + n] = 0)
}
