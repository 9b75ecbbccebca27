// A scan that cannot be made right is an error.
// REQUIRES: llvm19+, device-runtime
// RUN: not %omp %wf -O0 -g -c %s -o %t.o -fno-caret-diagnostics 2>&1 | grep error: | sort -t: -k2n \
// RUN:   | FileCheck %s --implicit-check-not=error:

void ordered(int *out, int n, int x) {
#pragma omp target map(x)
  // CHECK: error: {{.*}}cannot make this scan right: the loop has an 'ordered' clause; {{.*}} [WF351]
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
    // CHECK: error: {{.*}}an iteration can end before the scan directive, and a variable has a destructor; {{.*}} [WF351]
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
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}reads a variable that only the scan phase sets; {{.*}} [WF352]
    x += old;
  }
}
