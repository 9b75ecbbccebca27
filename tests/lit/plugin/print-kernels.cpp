// The model of a module: kernels, their regions, their loops, and the reductions and scans in them.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 %s | %opt -passes='print<warpfold-kernels>' -disable-output 2>&1 \
// RUN:   | FileCheck %s --match-full-lines --strict-whitespace

struct Range {
  float low, high;
};
#pragma omp declare reduction(+ : Range : omp_out.low += omp_in.low) initializer(omp_priv = {})

//      CHECK:kernel {{.*}}_combined_{{.*}}: SPMD
// CHECK-NEXT:  calls {{.*}}
// CHECK-NEXT:    distribute loop: static in chunks{{.*}}
// CHECK-NEXT:    parallel region {{.*}}: all threads
// CHECK-NEXT:      for loop: static in chunks, feeds a reduction
// CHECK-NEXT:      reduction within a team: double, struct.Range
// CHECK-NEXT:    reduction across teams: double, struct.Range
extern "C" void combined(double &total, Range &range) {
#pragma omp target teams distribute parallel for reduction(+ : total, range)
  for (int i = 0; i < 99; i++)
    total += i;
}

// CHECK-NEXT:kernel {{.*}}_plain_{{.*}}: SPMD
// CHECK-NEXT:  parallel region {{.*}}: has an if or num_threads clause
// CHECK-NEXT:    for loop: dispatched
extern "C" void plain(int *x) {
#pragma omp target parallel for schedule(dynamic) num_threads(3) is_device_ptr(x)
  for (int i = 0; i < 99; i++)
    x[i] = i;
}

extern "C" void prefix(int *x) {
  int running = 0;
#pragma omp parallel for reduction(inscan, + : running)
  for (int i = 0; i < 99; i++) {
    x[i] = running;
#pragma omp scan exclusive(running)
    running += i;
  }
}

// CHECK-NEXT:kernel {{.*}}_calling_{{.*}}: generic
// CHECK-NEXT:  calls prefix
// CHECK-NEXT:    parallel region {{.*}}: all threads
//      CHECK:      scan: exclusive, 1 variable(s)
extern "C" void calling(int *x) {
#pragma omp target is_device_ptr(x)
  prefix(x);
}
