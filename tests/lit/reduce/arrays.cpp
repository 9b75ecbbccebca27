// An integer array is shared only if no thread can tell.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O0 -Rpass=warpfold-reduce -Rpass-missed=warpfold-reduce %s 2>%t.err | FileCheck %s --check-prefix=IR
// RUN: FileCheck %s < %t.err
// RUN: %omp_ir %wf -O0 -mllvm -warpfold-share-arrays=false %s | not grep __warpfold_array

#define TEXT(...) #__VA_ARGS__
#define UPDATE(NAME, TYPE, LENGTH, OP, ...)                                                                                \
  void NAME(TYPE(&h)[LENGTH], int n) {                                                                                     \
    _Pragma(TEXT(omp target teams distribute parallel for reduction(OP : h))) for (int i = 0; i < n; i++) { __VA_ARGS__; } \
  }
void pass(int *);

// IR: @__warpfold_array = internal addrspace(3) global [8 x i64] undef
// IR: atomicrmw sub ptr %{{[0-9]+}}, i32 2 monotonic
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} 16 integers replaced by atomic updates of one copy a team in shared memory [WF105]
UPDATE(counts, int, 16, +, h[i % 16] -= 2)
// IR: call void @__warpfold_update_in_halves(
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} one copy a team in shared memory [WF105]
UPDATE(wide, long, 8, +, h[i % 8]++)
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} atomic updates of the original, as it is too large
UPDATE(large, long, 5000, |, h[i] = 4 | h[i])

// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other than by updating{{.*}} [WF154]
UPDATE(readsBack, int, 64, +, h[0] += h[1]++)
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
UPDATE(otherElement, int, 64, +, h[i] = h[i + 1] + 1)
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
UPDATE(movedIndex, int, 64, +, int k = i; h[k] = h[k] + (k = 3))
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
UPDATE(otherOperator, int, 64, +, h[i] ^= 1)
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
UPDATE(reversed, int, 64, +, h[i] = 1 - h[i])
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
UPDATE(doubled, int, 64, +, h[i] += h[i])
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
UPDATE(assigned, int, 64, +, h[i] = 1)
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other
UPDATE(escapes, int, 64, +, pass(h))
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: its operator is not
UPDATE(product, int, 64, *, h[i] *= 2)
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: the GPU has no atomics for elements of its size
UPDATE(narrow, short, 64, +, h[i]++)

// If the runtime serialises the region, every thread runs all of it.
void conditional(int (&h)[64], int n) {
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} stays private: the construct has an if clause
#pragma omp target teams distribute parallel for reduction(+ : h) if (parallel : n > 9)
  for (int i = 0; i < n; i++)
    h[i]++;
}

// The block has no more threads than the clause asks for, so all of them take part.
void counted(int (&h)[16], int n) {
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} one copy a team in {{.*}} [WF105]
#pragma omp target teams distribute parallel for reduction(+ : h) num_threads(256) schedule(static, 1)
  for (int i = 0; i < n; i++)
    h[i]++;
// CHECK: arrays.cpp:[[#@LINE+1]]:{{.*}} one copy a team in shared memory [WF105]
#pragma omp target teams distribute parallel for reduction(+ : h) schedule(static)
  for (int i = 0; i < n; i++)
    h[i]++;
}
