// What the front end cannot make right is an error at its line, and only in code that the device gets.
// RUN: not %omp_ir %wf %s 2>&1 | grep error: | sort -t: -k2n -u | FileCheck %s --implicit-check-not=error:

#pragma omp declare target
int table[4];
#pragma omp end declare target

void parts(int *a, int **rows, int n) {
  // CHECK: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang cannot reduce two parts of one array{{.*}} [WF160]
#pragma omp target parallel reduction(min : a[0]) reduction(max : a[1])
  ;
  // CHECK: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang cannot reduce what an element of an array points to
#pragma omp target parallel reduction(+ : rows[1][0 : 4])
  ;
#pragma omp target
  {
    // CHECK: refusals.cpp:[[#@LINE+1]]:{{.*}} error: variable length arrays are not supported
    int local[n];
    // CHECK: refusals.cpp:[[#@LINE+1]]:{{.*}} error: a scan needs a constant number of elements [WF161]
#pragma omp parallel for reduction(inscan, + : a[0 : n])
    for (int i = 0; i < n; i++) {
#pragma omp scan inclusive(a[0 : n])
    }
  }
}

void hostOnly(int *a, int n) {
  int local[n];
#pragma omp parallel reduction(min : a[0]) reduction(max : a[1])
  ;
}
