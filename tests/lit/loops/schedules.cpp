// What a program can observe of its schedule stays as it is.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-loops -Rpass-missed=warpfold-loops %s 2>&1 >/dev/null \
// RUN:   | grep -v 'not tiled' | FileCheck %s --implicit-check-not=remark:
// RUN: %omp_ir %wf -O2 -mllvm -warpfold-interleave-loops=false -Rpass=warpfold %s 2>&1 >/dev/null | not grep WF110

extern "C" int omp_get_thread_num();
void elsewhere();

void loops(long n, long s, long last) {
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: {{.*}} once for every chunk: it has an explicit schedule [WF153]
#pragma omp target teams distribute parallel for reduction(+ : s) schedule(static, 4)
  for (long i = 0; i < n; i++)
    s++;

  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} explicit dist_schedule{{.*}} [WF153]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: {{.*}} [WF104]
#pragma omp target teams distribute parallel for reduction(+ : s) dist_schedule(static, 64)
  for (long i = 0; i < n; i++)
    s++;

  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} lastprivate variable [WF153]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: loop runs 8 iterations at a time, so
#pragma omp target teams distribute parallel for reduction(+ : s) lastprivate(last) map(last)
  for (long i = 0; i < n; i++)
    s++, last = i;

  // A body that knows its thread, or might, keeps its iterations.
  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} grid-stride loop [WF103]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: loop runs 8 iterations at a time, so
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (long i = 0; i < n; i++)
    s += omp_get_thread_num();

  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} grid-stride loop [WF103]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: loop runs 8 iterations at a time, so
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (long i = 0; i < n; i++)
    elsewhere();

  // CHECK-DAG: schedules.cpp:[[#@LINE+3]]:{{.*}}remark: {{.*}} grid-stride loop [WF103]
  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} which thread runs it [WF110]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: {{.*}} [WF104]
#pragma omp target teams distribute parallel for reduction(+ : s) schedule(static)
  for (long i = 0; i < n; i++)
    s += i;

  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} one run of iterations for each thread [WF103]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: loop runs 8 iterations at a time, so
#pragma omp target teams distribute parallel for reduction(+ : s) schedule(static) firstprivate(last)
  for (long i = 0; i < n; i++)
    s += last++;

  // With the number of threads known, the program may rely on which iterations share one.
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: loop runs 8 iterations at a time, so
#pragma omp target parallel for reduction(+ : s) num_threads(64) schedule(static, 1)
  for (long i = 0; i < n; i++)
    s = 3 * s + i;

  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} grid-stride loop [WF103]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: loop runs 8 iterations at a time, in tiles
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (long i = 0; i < n; i++)
    s += i;
}

// A store keeps the next iteration's loads back, so a body with many of them gains nothing from a batch.
double smooth(const double *x, double *y, long n, double s) {
  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} [WF103]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: loop runs one iteration at a time: {{.*}} loads 5 {{.*}} [WF158]
#pragma omp target teams distribute parallel for reduction(+ : s) is_device_ptr(x, y)
  for (long i = 2; i < n; i++)
    s += y[i] = x[i - 2] + x[i - 1] + x[i] + x[i + 1] + x[i + 2];

  // CHECK-DAG: schedules.cpp:[[#@LINE+2]]:{{.*}}remark: {{.*}} [WF103]
  // CHECK-DAG: schedules.cpp:[[#@LINE+1]]:{{.*}}remark: {{.*}} [WF104]
#pragma omp target teams distribute parallel for reduction(+ : s) is_device_ptr(x)
  for (long i = 2; i < n; i++)
    s += x[i - 2] + x[i - 1] + x[i] + x[i + 1] + x[i + 2];
  return s;
}
