// A dynamic_cast stops a build with stock clang. explain lists every one as a risk, beside the file's other sites.
// RUN: %warpfold explain %s > %t.table
// RUN: FileCheck %s < %t.table
// RUN: FileCheck %s --check-prefix=OTHER < %t.table
// RUN: %warpfold explain --check --format json %s > %t.json; test $? = 1
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// JSON: "affected": true
// JSON: "WF270"

// IR that was made without the front-end part has lost the types. With no lines, the error names the function.
// RUN: %omp_ir -O1 -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %warpfold explain %t.ll > %t.table
// RUN: FileCheck %s --check-prefix=BARE < %t.table
// BARE: {{^__omp_.*}} virtual/ABI AT RISK error WF257 dynamic_cast in

struct Shape {
  virtual int sides() { return 0; }
};
struct Square : Shape {
  int sides() override { return 4; }
};

#pragma omp begin declare target
// CHECK: .cpp:[[#@LINE+1]] virtual/ABI AT RISK rewritten WF270
bool unreached(Shape *shape) { return dynamic_cast<Square *>(shape); }
#pragma omp end declare target

int squares(Shape *first, Shape *second) {
  int count = 0;
  // OTHER: reduction {{.*}} rewritten WF101
#pragma omp target parallel reduction(+ : count) is_device_ptr(first, second)
  {
    // CHECK: .cpp:[[#@LINE+1]] virtual/ABI AT RISK rewritten WF270
    count += dynamic_cast<Square *>(first) != nullptr;
    // CHECK: .cpp:[[#@LINE+1]] virtual/ABI AT RISK rewritten WF270
    count += dynamic_cast<Square *>(second) != nullptr;
  }
  return count;
}
// CHECK: at 4 of {{[0-9]+}} places.
