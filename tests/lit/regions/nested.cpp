// A nested region is called directly unless it can ask the runtime where it is.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O0 -g -Rpass=warpfold -Rpass-missed=warpfold %s 2>&1 >/dev/null \
// RUN:   | grep 'WF109\|WF108\|WF113\|WF159' \
// RUN:   | FileCheck %s --implicit-check-not=WF
// RUN: %omp_ir %wf -O0 -mllvm -warpfold-direct-nested=false -Rpass=warpfold-reduce %s 2>&1 >/dev/null | not grep WF109

extern "C" int omp_get_level();

#define TEXT(...) #__VA_ARGS__
#define NEST(NAME, CLAUSE, VALUE)                                                                             \
  void NAME(long total) {                                                                                     \
    _Pragma("omp target teams distribute parallel for reduction(+ : total)") for (int i = 0; i < 9; i++) {    \
      _Pragma(TEXT(omp parallel for reduction(+ : total) CLAUSE)) for (int j = 0; j < i; j++) total += VALUE; \
    }                                                                                                         \
  }

// CHECK-DAG: nested.cpp:[[#@LINE+2]]:{{.*}} called directly{{.*}}[WF109]
// CHECK-DAG: nested.cpp:[[#@LINE+1]]:{{.*}} without the OpenMP runtime [WF113]
NEST(plain, , j)
// CHECK-DAG: nested.cpp:[[#@LINE+2]]:{{.*}} starts this nested region{{.*}} it calls 'omp_get_level'{{.*}} [WF159]
// CHECK-DAG: nested.cpp:[[#@LINE+1]]:{{.*}} starts this region{{.*}} [WF159]
NEST(asks, , omp_get_level())
// CHECK-DAG: nested.cpp:[[#@LINE+3]]:{{.*}} called directly{{.*}}[WF109]
// CHECK-DAG: nested.cpp:[[#@LINE+2]]:{{.*}} starts this region{{.*}} [WF159]
// CHECK-DAG: nested.cpp:[[#@LINE+1]]:{{.*}} [WF108]
NEST(dynamic, schedule(dynamic), j)

// The caller gets a copy of the function with no call of the runtime, and other files keep the original.
// RUN: %omp_ir %wf -O0 %s | FileCheck %s --check-prefix=IR
// IR-LABEL: define {{.*}} @triangle(
// IR: call void @__kmpc_parallel_
// IR-LABEL: define internal {{.*}} @triangle{{\.?[0-9]+}}(
// IR-NOT: {{__kmpc_(parallel|global|for)}}
// IR: ret i64
extern "C" long triangle(int n) {
  long sum = 0;
  // CHECK-DAG: nested.cpp:[[#@LINE+1]]:{{.*}} called directly{{.*}}[WF109]
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += i;
  return sum;
}

void calling(long total) {
  // CHECK-DAG: nested.cpp:[[#@LINE+1]]:{{.*}} without the OpenMP runtime [WF113]
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < 9; i++)
    total += triangle(i);
}
