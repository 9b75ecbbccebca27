// A launch reserves stack for an unoptimised kernel whose virtual calls form a cycle.
// REQUIRES: device-runtime, llvm19+
// RUN: %omp %wf -O0 -gline-tables-only -Rpass=warpfold-repair -c %s -o %t.o 2>&1 | grep WF533 | FileCheck %s --implicit-check-not=WF533
// RUN: %omp %wf -O1 -Rpass=warpfold-repair -c %s -o %t.o 2>&1 | not grep WF533

struct Node {
  Node *next;
  virtual int length() const { return next ? 1 + next->length() : 1; }
  virtual float weight() const { return 1; }
};

int main() {
  int got;
// CHECK: debug-stack.cpp:[[#@LINE+1]]:{{.*}} bytes of stack {{.*}} [WF533]
#pragma omp target teams distribute parallel for map(from : got)
  for (int i = 0; i < 1; i++) {
    Node last, first, *volatile list = &first;
    last.next = nullptr, first.next = &last;
    got = list->length();
  }
#pragma omp target map(got)
  {
    Node only, *volatile list = &only;
    got += list->weight();
  }
  return got != 3;
}
