// Each pass runs alone, does only its own work, and has a name in LLVM's reports.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes %s > %t.ll
// DEFINE: %{remarks} = %opt -pass-remarks=warpfold -disable-output %t.ll 2>&1
// DEFINE: %{only} = FileCheck %s --implicit-check-not=WF --check-prefix

// RUN: %{remarks} -passes='warpfold<scan>' | %{only}=SCAN
// SCAN: [WF511]
// SCAN: [WF301]
// SCAN: [WF305]
// RUN: %{remarks} -passes=warpfold-nested | %{only}=NESTED
// NESTED-DAG: [WF109]
// NESTED-DAG: has one thread, so nothing moves [WF101]
// RUN: %{remarks} -passes=warpfold-loops | sort -u | %{only}=LOOPS
// LOOPS: [WF103]
// LOOPS: [WF104]
// RUN: %{remarks} -passes='warpfold<reduce>' | grep -o 'WF[0-9]*' | sort -u | %{only}=REDUCE
// REDUCE: WF101
// RUN: %{remarks} -passes='warpfold<loops>,warpfold<reduce>,warpfold<regions>' | FileCheck %s --check-prefix=REGIONS
// REGIONS-DAG: [WF107]
// REGIONS-DAG: [WF113]

// RUN: %{remarks} -passes=warpfold -warpfold-loops=false | not grep 'WF103\|WF104\|fused'
// RUN: %{remarks} -passes=warpfold -warpfold-regions=false | not grep 'WF107\|WF113'

// RUN: %opt -passes=warpfold -print-pipeline-passes -disable-verify -disable-output %t.ll | tr , '\n' \
// RUN:   | FileCheck %s --check-prefix=ORDER --match-full-lines
// ORDER:      warpfold<host-tables>
// ORDER-NEXT: warpfold<abi>
// ORDER-NEXT: warpfold<scan>
// ORDER-NEXT: warpfold<virtual>
// ORDER-NEXT: warpfold<host-objects>
// ORDER-NEXT: warpfold<repair>
// ORDER-NEXT: warpfold<nested>
// ORDER-NEXT: warpfold<rows>
// ORDER-NEXT: warpfold<loops>
// ORDER-NEXT: warpfold<reduce>
// ORDER-NEXT: warpfold<chunks>
// ORDER-NEXT: warpfold<regions>
// ORDER-NEXT: warpfold<protect>
// ORDER-NEXT: warpfold<bounds>
// ORDER-NEXT: warpfold<registers-early>
// ORDER-NEXT: warpfold<unmark>
// ORDER-NEXT: warpfold<launch>
// ORDER-NEXT: warpfold<host-copies>
// ORDER-NEXT: warpfold<abi-late>
// ORDER-NEXT: warpfold<virtual-late>
// ORDER-NEXT: warpfold<host-objects-late>
// ORDER-NEXT: warpfold<protect-late>
// ORDER-NEXT: warpfold<legalize>
// ORDER-NEXT: warpfold<requests>
// ORDER-NEXT: warpfold<read-only>
// ORDER-NEXT: warpfold<early-loads>
// ORDER-NEXT: warpfold<hoist-loads>
// ORDER-NEXT: warpfold<idle-barriers>
// ORDER-NEXT: warpfold<registers>
// ORDER-NEXT: warpfold<unroll>
// ORDER-NEXT: warpfold<whole>
// ORDER-NEXT: warpfold<rows-late>
// ORDER-NEXT: warpfold<heap-to-stack>
// ORDER-NEXT: warpfold<forwarding>
// ORDER-NEXT: warpfold<self-loops>

// RUN: %omp_ir %wf -O2 -mllvm -print-after=warpfold-loops %s 2>&1 >/dev/null | FileCheck %s --check-prefix=AFTER
// AFTER: IR Dump After warpfold-loops
// AFTER: call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(
// AFTER-NOT: IR Dump After

// RUN: %opt -passes=warpfold -time-passes -disable-output %t.ll 2>&1 | FileCheck %s --check-prefix=TIME
// TIME-DAG: %) warpfold-repair
// TIME-DAG: %) warpfold-loops
// TIME-DAG: %) warpfold-regions

void sum(const double *x, int n, double &total) {
#pragma omp target teams distribute parallel for reduction(+ : total) is_device_ptr(x)
  for (int i = 0; i < n; i++)
    total += x[i];
}

void rows(double *out, int n) {
#pragma omp target teams distribute is_device_ptr(out)
  for (int row = 0; row < n; row++) {
    double total = 0;
#pragma omp parallel reduction(+ : total)
    total += row;
    out[row] = total;
  }
}

void nested(int *x) {
#pragma omp target parallel is_device_ptr(x)
#pragma omp parallel reduction(+ : x[0])
  x[0]++;
}

void prefix(int *x, int n) {
  int running = 0;
#pragma omp target is_device_ptr(x)
#pragma omp parallel for reduction(inscan, + : running)
  for (int i = 0; i < n; i++) {
    running += x[i];
#pragma omp scan inclusive(running)
    x[i] = running;
  }
}
