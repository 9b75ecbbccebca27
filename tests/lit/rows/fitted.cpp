// A row gets its threads at run time, unless its code could tell.
// REQUIRES: llvm19+
// DEFINE: %{remarks} = %omp_ir %wf -w -fno-caret-diagnostics -Rpass=warpfold-rows -Rpass-missed=warpfold-rows %s
// RUN: %{remarks} -O2 2>&1 >/dev/null | FileCheck %s --implicit-check-not=WF
// RUN: %{remarks} -O3 -g 2>&1 >/dev/null | FileCheck %s --implicit-check-not=WF
// RUN: %{remarks} -O0 2>&1 >/dev/null | not grep WF125
// RUN: %{remarks} -O2 -mllvm -warpfold-rows=false 2>&1 >/dev/null | not grep WF

// The kernel needs no runtime but for its start, and the loads of a batch come before their uses.
// RUN: %omp_ir %wf -O3 -DONE %s | FileCheck %s --check-prefix=IR --implicit-check-not=__warpfold_marks \
// RUN:   --implicit-check-not='call {{.*}}@__kmpc_{{parallel|for|distribute|alloc|nvptx}}'
// IR:      define {{.*}}plain
// IR-DAG:  llvm.nvvm.shfl.sync.idx
// IR-DAG:  asm sideeffect "pmevent.mask 0;"

#include <omp.h>

int elsewhere();

#define TEXT(...) #__VA_ARGS__
#define ROWS(NAME, OUTER, BEFORE, INNER, BODY, AFTER)                                      \
  void NAME(int rows, int n, long *x, long *y, long total) {                               \
    _Pragma(TEXT(omp target teams distribute OUTER)) for (int r = 0; r < rows; r++) {      \
      long s = 0, t = 0;                                                                   \
      BEFORE;                                                                              \
      _Pragma(TEXT(omp parallel for reduction(+ : s) INNER)) for (int j = 0; j < n; j++) { \
        s += x[r * n + j];                                                                 \
        BODY;                                                                              \
      }                                                                                    \
      y[r] = s;                                                                            \
      AFTER;                                                                               \
    }                                                                                      \
  }

// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} each row gets as many threads as its length can use [WF125]
ROWS(plain, , , , , )
#ifndef ONE
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} [WF125]
ROWS(ragged, thread_limit(64), int n = y[r], , x[r * n + j]++, __atomic_fetch_add(x, s, __ATOMIC_RELAXED))
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} [WF125]
ROWS(scratch, , , private(t), if (j & 1) t = 2; else t = x[j]; s += t, )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} [WF125]
ROWS(lambda, , auto weigh = [&](int j) { return x[j] * r; }, , s += weigh(j), )

// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} it has a num_teams clause [WF165]
ROWS(teams, num_teams(n), , , , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} explicit schedule [WF165]
ROWS(chunks, dist_schedule(static, 4), , , , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} explicit schedule [WF165]
ROWS(runs, , , schedule(static, 2), , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} if or num_threads clause [WF165]
ROWS(threads, , , num_threads(64), , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} it calls 'omp_get_thread_num'{{.*}} [WF165]
ROWS(asksThread, , , , s += omp_get_thread_num(), )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} it calls 'omp_get_num_teams'{{.*}} [WF165]
ROWS(asksTeams, , s = omp_get_num_teams(), , , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} has no definition in this file [WF165]
ROWS(unknown, , , , , elsewhere())
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} a private variable passes from one iteration{{.*}} [WF165]
ROWS(counts, , , firstprivate(t), s += !t++, )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} lastprivate variable [WF165]
ROWS(last, , , lastprivate(t), t = j, y[r] += t)
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} sets a variable that is used after it{{.*}} [WF165]
ROWS(flag, , , , if (j == 7) t = 1, y[r] += t)
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} sets a variable that is used after it{{.*}} [WF165]
ROWS(table, , long own[8], , if (j < 8) own[j] = 1, y[r] += own[r % 8])
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} an atomic on a team's variable [WF165]
ROWS(tally, , , , __atomic_fetch_add(&t, 1, __ATOMIC_RELAXED), y[r] += t)
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} uses the result of a write{{.*}} [WF165]
ROWS(ticket, , s = __atomic_fetch_add(x, 1, __ATOMIC_RELAXED), , , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} atomic or volatile read [WF165]
ROWS(waits, , , , while (!*(volatile long *)&y[j]), )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} keeps the address of a variable{{.*}} [WF165]
ROWS(escapes, , y[r] = long(&t), , , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} a write may go to a variable or elsewhere [WF165]
ROWS(either, , long own[2] = {}, , , (r & 1 ? own : y)[s & 1] = 2; y[r] += own[n])
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} not known when its row starts [WF165]
ROWS(guarded, , if (r & 1) continue; int n = y[r], , , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} not known when its row starts [WF165]
ROWS(rewritten, , y[r] = r; int n = x[y[0]], , , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} it reduces across its rows [WF165]
ROWS(summed, reduction(+ : total), , , , total += s)
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} not known when its row starts [WF165]
ROWS(stale, , y[r] = r; int n = y[r], , , )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} atomic or volatile read [WF165]
ROWS(turns, , , , while (__atomic_load_n(&t, __ATOMIC_RELAXED) != j); __atomic_store_n(&t, j + 1, __ATOMIC_RELAXED), )
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} passes from one row to the next [WF165]
ROWS(once, firstprivate(total), , , , y[r] += !total++)

[[clang::loader_uninitialized]] long common;
#pragma omp declare target(common)
#pragma omp allocate(common) allocator(omp_pteam_mem_alloc)
// CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} it uses shared memory [WF165]
ROWS(shares, , common = r, , s += common, )

void inEachThread(int rows, int n, long *x) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
    long s = 0;
    // CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} uses a reduction variable outside its loops [WF165]
#pragma omp parallel reduction(+ : s)
    {
      s++;
#pragma omp for
      for (int j = 0; j < n; j++)
        s += x[j];
    }
    x[n + r] = s;
  }
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++)
  // CHECK-DAG: fitted.cpp:[[#@LINE+1]]:{{.*}} each thread of a region writes memory outside its loops [WF165]
#pragma omp parallel
  {
    __atomic_fetch_add(x, 1, __ATOMIC_RELAXED);
#pragma omp for
    for (int j = 1; j < n; j++)
      x[r * n + j] = 0;
  }
}
#endif
