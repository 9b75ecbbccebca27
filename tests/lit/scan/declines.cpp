// A scan that is left alone gets a warning, and compiles at -O0 all the same.
// REQUIRES: llvm19+, device-runtime
// RUN: %omp %wf -O0 -g -c %s -o %t.o -fno-caret-diagnostics 2>&1 | sort -t: -k2n | FileCheck %s --implicit-check-not=WF
// RUN: %omp_ir %wf -O0 -w %s | FileCheck %s --check-prefix=IR --implicit-check-not='call double @llvm.log2'
// IR: call i64 @llvm.ctlz.i64

void ordered(int *out, int n, int x) {
#pragma omp target map(x)
  // CHECK: warning: {{.*}}scan left as clang made it, which may give a wrong result: the loop has an 'ordered' clause (in {{.*}}) [WF351]
#pragma omp parallel for reduction(inscan, + : x) ordered
  for (int i = 0; i < n; i++) {
    x += i;
#pragma omp scan inclusive(x)
    out[i] = x;
  }
}

struct Owner {
  int value;
  ~Owner();
};
#pragma omp declare reduction(add:Owner : omp_out.value += omp_in.value)

void skipping(int *out, int n) {
#pragma omp target teams
  {
    Owner x{};
    // CHECK: warning: {{.*}}an iteration can end before the scan directive, and a variable has a destructor (in {{.*}}) [WF351]
#pragma omp parallel for reduction(inscan, add : x)
    for (int i = 0; i < n; i++) {
      if (i % 2)
        continue;
      x.value += i;
#pragma omp scan inclusive(x)
      out[i] = x.value;
    }
  }
}

// This one is replaced, but OpenMP does not allow what it does.
void in_place(int *data, int n, int x) {
#pragma omp target map(x)
#pragma omp parallel for reduction(inscan, + : x)
  for (int i = 0; i < n; i++) {
    const int old = data[i];
    data[i] = x;
#pragma omp scan exclusive(x)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}reads a variable that only the scan phase sets (in {{.*}}) [WF352]
    x += old;
  }
}
