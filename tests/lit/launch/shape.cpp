// Which constructs get a number of teams from the runtime, and what it is told about their loops.
// REQUIRES: llvm19+
// DEFINE: %{host} = %omp %wf -nogpulib --offload-host-only -S -emit-llvm -o %t.ll %s -fno-caret-diagnostics \
// DEFINE:   -Rpass=warpfold-launch -Rpass-missed=warpfold-launch -Xclang -mllvm -Xclang -warpfold-launch-staging=false \
// DEFINE:   -Xclang -mllvm -Xclang -warpfold-launch-polling=false -Xclang -mllvm -Xclang -warpfold-repair-padding=false
// RUN: %{host} -O0 -g 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: FileCheck %s --check-prefix=IR < %t.ll
// RUN: %{host} -O2 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: FileCheck %s --check-prefix=IR < %t.ll
// RUN: %{host} -Xclang -mllvm -Xclang -warpfold-launch-shape=false 2>&1 | count 0
// RUN: grep -v __warpfold_captures_ %t.ll | not grep __warpfold

extern "C" int omp_get_team_num();
extern "C" int omp_get_team_size(int);
extern "C" int omp_is_initial_device();
extern "C" double exp(double);
extern "C" void *malloc(unsigned long);
double elsewhere(double);

static double twice(double x) { return 2 * x; }

void chosen(int n, int m, double *x, double &s) {
  // CHECK: remark: number of teams is chosen from the device and the trip count [WF402]
  // IR: call void @__warpfold_prepare_v3({{.*}}, ptr null, i32 1, i32 {{[0-9]|1[0-9]}})
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += twice(x[i]);
  // An inner loop of unknown length makes the body heavy.
  // CHECK: remark: number of teams is chosen
  // IR: call void @__warpfold_prepare_v3({{.*}}, ptr null, i32 1, i32 {{[0-9][0-9][0-9]+}})
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (long i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      s += x[i] * exp(x[j]);
  // Each iteration's load waits for the store before it.
  // CHECK: remark: number of teams is chosen
  // IR: call void @__warpfold_prepare_v3({{.*}}, ptr null, i32 1, i32 256)
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += x[i] = x[i] / 2;
  // A store to the reduction's own array holds no load back.
  int bins[8] = {};
  // CHECK: remark: number of teams is chosen
  // IR: call void @__warpfold_prepare_v3({{.*}}, ptr null, i32 1, i32 {{[0-9]|1[0-9]}})
#pragma omp target teams distribute parallel for reduction(+ : bins[2 : 4])
  for (int i = 0; i < n; i++)
    bins[int(x[i])]++;
  // CHECK: remark: number of teams is chosen
  // IR: call void @__warpfold_prepare_v3({{.*}}, ptr null, i32 3, i32
#pragma omp target teams distribute
  for (int r = 0; r < n; r++) {
    double t = 0;
#pragma omp parallel for reduction(+ : t)
    for (int c = 0; c < m; c++)
      t += x[c];
    x[m + r] = t;
  }
}

void limited(int n, double *x) {
  // CHECK: remark: {{.*}} [WF402]
#pragma omp target teams distribute parallel for thread_limit(256)
  for (int i = 0; i < n; i++)
    x[i] = i;
}

void kept(int n, double *x, double &s) {
  // CHECK: remark: launch shape is kept: the construct sets the number of teams or threads [WF452]
#pragma omp target teams distribute parallel for reduction(+ : s) num_teams(n)
  for (int i = 0; i < n; i++)
    s += i;
  // CHECK: remark: launch shape is kept: the construct sets the number of teams or threads
#pragma omp target teams distribute parallel for reduction(+ : s) thread_limit(64)
  for (int i = 0; i < n; i++)
    s += i;
  // CHECK: remark: launch shape is kept: the region asks for a team or thread number
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += x[omp_get_team_num()];
  // CHECK: remark: launch shape is kept: the construct is not a distributed loop with a parallel region
#pragma omp target teams distribute reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += i;
}

static void inner(double *x) {
#pragma omp parallel
  x[0] = 1;
}

// More threads than libomptarget would start could exhaust the device's heap in these.
void may_allocate(int n, double *x, double &s) {
  // CHECK: remark: launch shape is kept: the region has nested parallel regions [WF452]
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++) {
    inner(x + i);
    s += x[i];
  }
  // CHECK: remark: launch shape is kept: the region allocates memory, recurses or calls a function that is not visible
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += elsewhere(x[i]);
  // CHECK: remark: launch shape is kept: the region allocates memory
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += malloc(8) != nullptr;
}

// Less direct ways to depend on the shape.
void indirect(int n, double *x, double &s, int (*ask)()) {
  // CHECK: remark: launch shape is kept: the region asks for a team or thread number
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += x[omp_get_team_size(1)];
  // CHECK: remark: launch shape is kept: the region allocates memory, recurses or calls a function that is not visible
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += x[ask()];
  // CHECK: remark: launch shape is kept: the region allocates memory, recurses or calls a function that is not visible
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++) {
    asm volatile("");
    s += i;
  }
  // CHECK: remark: launch shape is kept: the construct sets the size of a team's chunks
#pragma omp target teams distribute parallel for reduction(+ : s) dist_schedule(static, 500000)
  for (int i = 0; i < n; i++)
    s += i;
  // CHECK: remark: number of teams is chosen
  // IR: call void @__warpfold_prepare_v3({{.*}}, ptr null, i32 1, i32
#pragma omp target teams distribute parallel for reduction(+ : s) dist_schedule(static)
  for (int i = 0; i < n; i++)
    s += omp_is_initial_device();
  // Teams with large variables keep their size, so that no more of them share the heap.
  // CHECK: remark: number of teams is chosen
  // IR: call void @__warpfold_prepare_v3({{.*}}, ptr null, i32 2, i32
#pragma omp target teams distribute
  for (int r = 0; r < n; r++) {
    double t = 0, row[400];
#pragma omp parallel for reduction(+ : t)
    for (int c = 0; c < 400; c++)
      t += row[c] = x[c];
    x[400 + r] = t + row[r % 400];
  }
}

void scannedRows(int n, int *x) {
  // The front end has made the host's version of the scan a plain loop.
  // CHECK: remark: number of teams is chosen
#pragma omp target teams distribute
  for (int row = 0; row < n; row++) {
    int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 99; i++) {
      sum += i;
#pragma omp scan inclusive(sum)
      x[99 * row + i] = sum;
    }
  }
}
