// A batch's loads start before its stores to a private object, in a copy of the loop that tests where both lie.
// REQUIRES: llvm19
// RUN: %omp_ir %wf -O3 -Rpass=warpfold-reduce -Rpass-missed=warpfold-reduce %s 2>%t.err | FileCheck %s --check-prefix=IR
// RUN: grep -E 'WF12[34]' %t.err | sort -t: -k2n | uniq | FileCheck %s --implicit-check-not=WF12
// RUN: %omp_ir %wf -O3 -mllvm -warpfold-early-loads=false %s | not grep isspacep.global

// IR-LABEL: define {{.*}}fields
// IR-DAG: @llvm.nvvm.isspacep.local
// IR-DAG: @llvm.nvvm.isspacep.shared
// IR-DAG: @llvm.nvvm.isspacep.global
// IR: load double, {{.*}} !alias.scope
// IR-NOT: store
// IR: br i1 {{.*}} !llvm.loop

struct Sums {
  double own[4] = {}, *at = own;
};
#pragma omp declare reduction(join:Sums : omp_out.at[0] += omp_in.at[0])

#define LOOP(...) \
  _Pragma("omp target teams distribute parallel for reduction(join : s) is_device_ptr(x, y)") for (long i = 0; i < n; i++) { __VA_ARGS__; }

void fields(Sums &s, const double *x, double *y, long n) {
  // CHECK: batches.cpp:[[#@LINE+1]]:{{.*}} loads start before its stores to a private object, if they read global memory [WF123]
  LOOP(s.at[0] += x[i], s.at[1] += y[i])
}

void others(Sums &s, const double *x, double *y, long n) {
  // CHECK: batches.cpp:[[#@LINE+1]]:{{.*}} [WF123]
  LOOP(s.at[long(x[i]) & 3] += y[long(x[i])])
  // CHECK: batches.cpp:[[#@LINE+1]]:{{.*}} [WF123]
  LOOP(if (x[i] < 0) s.at[0] += y[i]; else s.at[1]++)
  // CHECK: batches.cpp:[[#@LINE+1]]:{{.*}} loads wait for its stores to a private object: it also stores to other memory [WF124]
  LOOP(y[i] = s.at[0] += x[i])
  // CHECK: batches.cpp:[[#@LINE+1]]:{{.*}} has an atomic or volatile access [WF124]
  LOOP(s.at[0] += ((const volatile double *)x)[i])
  // CHECK: batches.cpp:[[#@LINE+1]]:{{.*}} its loads depend on a condition or on the object [WF124]
  LOOP(s.at[i & 3] += x[long(s.at[1])])
  // CHECK: batches.cpp:[[#@LINE+1]]:{{.*}} it stores through a pointer that may change{{.*}} [WF124]
  LOOP(s.at[0] += x[i]; s.at = ((double **)y)[i])
}

// LLVM keeps a number in a register by itself.
double plain(const double *x, long n) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) is_device_ptr(x)
  for (long i = 0; i < n; i++)
    sum += x[i];
  return sum;
}
