// An iteration starts a && or || reduction afresh only where clang's chunks do that too.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-reduce -Rpass-missed=warpfold-reduce %s 2>%t.err | FileCheck %s --check-prefix=IR
// RUN: grep -E 'WF121|WF163' %t.err | sort -t: -k2n | FileCheck %s
// RUN: %omp_ir %wf -O2 -mllvm -warpfold-restart-flags=false -Rpass=warpfold-reduce %s 2>&1 | not grep WF121

#define TEXT(...) #__VA_ARGS__
#define LOOP(DIRECTIVE, ...) \
  _Pragma(TEXT(omp target DIRECTIVE is_device_ptr(x))) for (int i = 0; i < n; i++) { __VA_ARGS__; }
#define FUSED(CLAUSES, ...) LOOP(teams distribute parallel for CLAUSES, __VA_ARGS__)

void flags(const double *x, int n, bool ok, int found, float real, int last) {
  // No branch stands between the loads of a batch.
  // IR:      load double
  // IR-NOT:  {{ br }}
  // IR:      load double
  // IR-NOT:  {{ br }}
  // IR:      load double
  // CHECK: flags.cpp:[[#@LINE+1]]:{{.*}} each iteration starts its && or || reduction from the identity [WF121]
  FUSED(reduction(&& : ok), ok = ok && x[i] < 2)
  // CHECK: flags.cpp:[[#@LINE+1]]:{{.*}} [WF121]
  FUSED(reduction(|| : found) reduction(&& : real), if (x[i] > 2) found = 1; real = real && x[i] > 0)

  // CHECK: flags.cpp:[[#@LINE+1]]:{{.*}} keeps its running value: another private variable may be carried [WF163]
  FUSED(reduction(&& : ok) firstprivate(last), ok = ok && x[last] > 2; last = i)
  // CHECK: flags.cpp:[[#@LINE+1]]:{{.*}} keeps its running value: its loop is not a fused construct
  FUSED(reduction(&& : ok) dist_schedule(static), ok = ok && x[i] > 2)
  // CHECK: flags.cpp:[[#@LINE+1]]:{{.*}} keeps its running value: its loop is not a fused construct
  FUSED(reduction(&& : ok) num_threads(last), ok = ok && x[i] > 2)
}
