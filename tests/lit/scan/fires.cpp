// Which path each scan takes, and that nothing of clang's lowering is left. A second run changes nothing.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -gline-tables-only -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %opt -passes=warpfold-scan -pass-remarks=warpfold -S %t.ll -o %t.once.ll 2>&1 | grep -v 'WF5\|WF113\|WF306' | sort -t: -k3n \
// RUN:   | FileCheck %s --implicit-check-not=WF
// RUN: FileCheck %s --check-prefix=IR < %t.once.ll
// RUN: not grep -E 'call .*(log2|stacksave|__kmpc_(master|barrier|for_static|dispatch))|alloca .*, i64|warpfold_(hook|entry)' %t.once.ll
// RUN: %opt -passes=warpfold-scan -pass-remarks=warpfold -S %t.once.ll -o %t.twice.ll 2>&1 | count 0
// RUN: diff <(grep -c . %t.once.ll) <(grep -c . %t.twice.ll)
// RUN: %opt -passes=warpfold-scan -warpfold-scan=false -S %t.ll | grep 'call .*log2'
// RUN: %opt -passes=warpfold-scan -warpfold-batch-scans=false -pass-remarks=warpfold -disable-output %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SINGLE --implicit-check-not='at a time'
// SINGLE: on the byte-copy path [WF301]

// IR-DAG: call i32 @llvm.nvvm.shfl.sync.up.i32
// IR-DAG: call void @__warpfold_sequential_barrier

struct Pair {
  double a, b;
};
#pragma omp declare reduction(add:Pair : omp_out.a += omp_in.a, omp_out.b += omp_in.b)

// The combiner could take a byte copy, but the scan phase must not get one.
struct Anchored {
  int value = 0;
  int *self = &value;
  Anchored &operator=(const Anchored &other) { return *self = *other.self, *this; }
};
#pragma omp declare reduction(add:Anchored : omp_out.value += omp_in.value)

int unknown(int);

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define SCAN(clause, op, input)                      \
  PRAGMA(omp parallel for reduction(inscan, op : x)) \
  for (int i = 0; i < n; i++) {                      \
    input;                                           \
    PRAGMA(omp scan clause(x))                       \
    out[i] = x;                                      \
  }

void numbers(int *out, int n) {
#pragma omp target teams
  {
    int x = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} inclusive scan of 4 bytes runs as one loop with no buffer, on the byte-copy path, 8 iterations at a time [WF301]
    SCAN(inclusive, +, x += out[i])
    // CHECK: :[[@LINE+1]]:{{.*}} on the byte-copy path [WF301]
    SCAN(inclusive, +, x += unknown(i))
    // CHECK: :[[@LINE+1]]:{{.*}} on the byte-copy path [WF301]
    SCAN(inclusive, +, for (int k = 0; k < n; k++) x += k)
  }
}

void alone(long *out, int n, long x) {
#pragma omp target parallel map(x)
  // CHECK: :[[@LINE+1]]:{{.*}} exclusive scan of 8 bytes {{.*}} [WF301]
#pragma omp for reduction(inscan, max : x) schedule(dynamic)
  for (int i = 0; i < n; i++) {
    out[i] = x;
#pragma omp scan exclusive(x)
    x = i;
  }
}

void pairs(Pair *out, int n) {
#pragma omp target teams
  {
    Pair x = out[0];
    // CHECK: :[[@LINE+1]]:{{.*}} scan of 16 bytes {{.*}}, 4 iterations at a time [WF301]
    SCAN(inclusive, add, x.a += i)
    out[unknown(n)] = x;
  }
}

void objects(Anchored *out, int n) {
#pragma omp target teams
  {
    Anchored x;
    // CHECK-DAG: :[[@LINE+2]]:{{.*}} on the object path: the assignment operator depends on where its operands are [WF302]
    // CHECK-DAG: teams region starts this parallel region without the OpenMP runtime [WF304]
    SCAN(inclusive, add, *x.self += i)
  }
}
