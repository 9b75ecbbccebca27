// Which entries of a map list are repaired, and which launches reserve stack. Each has a switch.
// REQUIRES: llvm19
// RUN: %omp -nogpulib --offload-host-only -O1 -gline-tables-only -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes=warpfold-launch,verify -pass-remarks=warpfold -disable-output %t.ll 2>&1 | grep 'WF53[12359]' \
// RUN:   | sort -t: -k3n | FileCheck %s --implicit-check-not=WF
// RUN: %opt -passes=warpfold-launch -pass-remarks=warpfold -disable-output %t.ll -warpfold-repair-padding=false \
// RUN:   -warpfold-repair-captured-this=false -warpfold-reserve-stack=false -warpfold-repair-reference-members=false 2>&1 \
// RUN:   | not grep 'WF53[12359]'

struct Record {
  double scale;
  int count, terms[6];

  void captures() {
    auto byPointer = [this] { count++; };
    auto byValue = [*this] { return count; };
    // CHECK: map-lists.cpp:[[#@LINE+1]]:{{.*}} [WF532]
#pragma omp target
    byPointer();
#pragma omp target
    byValue();
  }
};

void parts(Record &record, int *pointer) {
  // CHECK: map-lists.cpp:[[#@LINE+1]]:{{.*}} [WF531]
#pragma omp target enter data map(to : record.terms)
#pragma omp target enter data map(to : record.count, record.terms)
#pragma omp target enter data map(to : pointer[1 : 4])
  record.captures();
}

struct Outer {
  Record inner, *next;
  int **rows, *pointer;
};

void severalParts(Outer &outer) {
  // CHECK: map-lists.cpp:[[#@LINE+1]]:{{.*}} [WF539]
#pragma omp target enter data map(to : outer.inner.count, outer.inner.terms)
  // CHECK: map-lists.cpp:[[#@LINE+1]]:{{.*}} [WF539]
#pragma omp target enter data map(to : outer.next[0 : 1], outer.next->terms)
  // CHECK: map-lists.cpp:[[#@LINE+1]]:{{.*}} [WF539]
#pragma omp target enter data map(to : outer.rows[1][0 : 4])
#pragma omp target enter data map(to : outer, outer.pointer[0 : 4], outer.next[0 : 1])
}

struct View {
  int length, *pointer, &total;

  void maps() {
    // CHECK: map-lists.cpp:[[#@LINE+1]]:{{.*}} [WF535]
#pragma omp target map(total)
    total++;
#pragma omp target map(pointer[1 : length])
    pointer[1]++;
  }
};
auto emitted = &View::maps;

void copies(int n) {
  int row[n];
  // CHECK: map-lists.cpp:[[#@LINE+1]]:{{.*}} [WF533]
#pragma omp target teams distribute parallel for private(row)
  for (int i = 0; i < n; i++)
    row[i] = 0;
#pragma omp target teams distribute parallel for reduction(+ : row)
  for (int i = 0; i < n; i++)
    row[i]++;
}
