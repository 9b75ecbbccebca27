// A combiner's allocation gets a size that OpenMPOpt cannot see, so it stays on the heap.
// UNSUPPORTED: llvm20+
// RUN: %omp_ir -O0 %s > %t.ll
// RUN: %opt -passes='warpfold<reduce>' -pass-remarks=warpfold -S %t.ll 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// REMARK: allocation is kept on the heap{{.*}} [WF506]
// CHECK: [[SIZE:%.*]] = select i1 %{{.*}}, i64 0, i64 8
// CHECK-NEXT: @malloc(i64 {{.*}}[[SIZE]])

// RUN: %opt -passes='warpfold<reduce>' -warpfold-repair-heap=false -S %t.ll | FileCheck %s --check-prefix=OFF
// OFF: @malloc(i64 {{(noundef )?}}8)

extern "C" void *malloc(unsigned long);

struct Node {
  Node *next;
};
void push(Node &list) { list.next = &(*static_cast<Node *>(malloc(sizeof(Node))) = list); }
#pragma omp declare reduction(+ : Node : push(omp_out)) initializer(omp_priv = {})

void grow(Node &list) {
#pragma omp target parallel reduction(+ : list)
  push(list);
}
