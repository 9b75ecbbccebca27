// The errors that the front end turns off are still given for programs that deserve them.
// REQUIRES: llvm19+
// RUN: not %omp_ir %wf %s 2>&1 | grep error: | sort -t: -k2n -u | FileCheck %s --implicit-check-not=error:

template <class T>
void scans(int n, int x, int y) {
  // CHECK: :[[#@LINE+1]]:{{.*}} error: the inscan reduction list item must appear
#pragma omp parallel for reduction(inscan, + : x)
  for (int i = 0; i < n; i++) {
    // CHECK: :[[#@LINE+1]]:{{.*}} error: the list item must appear in 'reduction' clause
#pragma omp scan inclusive(y)
  }
}
template void scans<int>(int, int, int);

void loops(int n, int x, int *out) {
#pragma omp target teams map(x)
  {
    // CHECK: :[[#@LINE+1]]:{{.*}} error: a 'loop' that is bound to teams can only reduce {{.*}} [WF160]
#pragma omp loop reduction(+ : x)
    for (int i = 0; i < n; i++)
      x++;
    *out = x;
  }
}

#pragma omp declare target
int global;
#pragma omp end declare target

void loopOverGlobal(int n) {
#pragma omp target teams
  // CHECK: :[[#@LINE+1]]:{{.*}} error: a 'loop' that is bound to teams can only reduce {{.*}} [WF160]
#pragma omp loop reduction(+ : global)
  for (int i = 0; i < n; i++)
    global++;
}
