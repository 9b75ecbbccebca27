// What the front end cannot make right is an error at its line, and only in code that the device gets.
// RUN: %omp_ir %wf %s > /dev/null
// RUN: not %omp_ir %wf -DPARTS %s 2>&1 | FileCheck %s --check-prefix=PARTS
// RUN: not %omp_ir %wf -DPOINTER %s 2>&1 | FileCheck %s --check-prefix=POINTER
// RUN: not %omp_ir %wf -DLOCAL %s 2>&1 | FileCheck %s --check-prefix=LOCAL
// RUN: not %omp_ir %wf -DSCAN %s 2>&1 | FileCheck %s --check-prefix=SCAN
// RUN: not %omp_ir %wf -DLAMBDA %s 2>&1 | FileCheck %s --check-prefix=LAMBDA
// RUN: not %omp_ir %wf -DPRIVATE %s 2>&1 | FileCheck %s --check-prefix=PRIVATE
// RUN: not %omp_ir %wf -DCOUNTER %s 2>&1 | FileCheck %s --check-prefix=COUNTER
// RUN: not %omp_ir %wf -DBITS %s 2>&1 | FileCheck %s --check-prefix=BITS
// RUN: %if !llvm20+ %{ not %omp -nogpulib --offload-host-only -fsyntax-only %wf -DADDRESS %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ADDRESS %}
// RUN: not %omp -nogpulib --offload-host-only -fsyntax-only %wf -DTASK %s 2>&1 | FileCheck %s --check-prefix=TASK
// RUN: %if !llvm20+ %{ not %omp_ir %wf -DMASKED %s 2>&1 | FileCheck %s --check-prefix=MASKED %}
// RUN: %if llvm16 %{ not %omp_ir %wf -DLOOP %s 2>&1 | FileCheck %s --check-prefix=LOOP %}

#pragma omp declare target
int global;
#pragma omp end declare target

void device(int *a, int **rows, int n) {
#pragma omp target
  {
#ifdef PARTS
    // PARTS: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang cannot reduce two parts of one array{{.*}} [WF160]
#pragma omp parallel reduction(min : a[0]) reduction(max : a[1])
    ;
#elif POINTER
    // POINTER: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang cannot reduce what an element of an array points to
#pragma omp parallel reduction(+ : rows[1][0 : 4])
    ;
#elif LOCAL
    // LOCAL: refusals.cpp:[[#@LINE+1]]:{{.*}} error: variable length arrays are not supported
    int local[n];
#elif PRIVATE
#pragma omp parallel private(global)
    // PRIVATE: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang would reduce into this global variable{{.*}} [WF160]
#pragma omp simd reduction(+ : global)
    for (int i = 0; i < n; i++)
      global++;
#elif MASKED
    // MASKED: refusals.cpp:[[#@LINE+1]]:{{.*}} error: this clang cannot compile 'masked taskloop'{{.*}} [WF160]
#pragma omp masked taskloop
    for (int i = 0; i < 9; i++)
      n++;
#elif LOOP
#pragma omp parallel
    // LOOP: refusals.cpp:[[#@LINE+1]]:{{.*}} error: this clang would run the whole 'loop' in every{{.*}} [WF160]
#pragma omp loop reduction(+ : n)
    for (int i = 0; i < 9; i++)
      n++;
#elif SCAN
    // SCAN: refusals.cpp:[[#@LINE+1]]:{{.*}} error: a scan needs a constant number of elements [WF161]
#pragma omp parallel for reduction(inscan, + : a[0 : n])
    for (int i = 0; i < n; i++) {
#pragma omp scan inclusive(a[0 : n])
    }
#endif
  }
}

#ifdef COUNTER
void deal(int *a, int next) {
  // COUNTER: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang gives each team a copy of the counter 'next'; map it [WF160]
#pragma omp target teams distribute parallel for nowait
  for (int i = 0; i < 999; i++)
#pragma omp atomic capture
    a[i] = next++;
}
#endif

#ifdef BITS
struct Packed {
  int count : 9;
  void add() {
    // BITS: refusals.cpp:[[#@LINE+1]]:{{.*}} error: a target directive cannot reduce a bit-field{{.*}} [WF160]
#pragma omp target parallel reduction(+ : count) map(this[0 : 1])
    count++;
  }
};
#endif

#ifdef ADDRESS
struct Pair {
  int first, second;
  void lend(int *&out) {
    // ADDRESS: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang gives the object's address{{.*}} [WF160]
#pragma omp target data map(second) use_device_addr(second)
    out = &second;
  }
};
struct Holder {
  Pair pair, *other;
  int &count;
};
// ADDRESS: refusals.cpp:[[#@LINE+1]]:{{.*}} error: in a mapper, clang attaches a reference member{{.*}} [WF160]
#pragma omp declare mapper(counted : Holder holder) map(holder.count)
// ADDRESS: refusals.cpp:[[#@LINE+1]]:{{.*}} error: in a mapper, clang maps two parts of one member apart{{.*}} [WF160]
#pragma omp declare mapper(inner : Holder holder) map(holder.pair.first, holder.pair.second)
void enter(Holder &holder) {
  // ADDRESS: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang maps two parts of what one member points to apart{{.*}} [WF160]
#pragma omp target enter data map(to : holder.other->first, holder.other->second)
  // ADDRESS-NOT: error:
#pragma omp target enter data map(to : holder.other[0 : 1], holder.other->first, holder.pair.first, holder.pair.second)
}
struct Bracketed {
  int before;
  Pair pair;
  int after;
};
#pragma omp declare mapper(Bracketed it) map(it.before, it.pair.first, it.pair.second, it.after)
#pragma omp declare mapper(whole : Holder holder) map(holder.other[0 : 1], holder.other -> first)
#endif

#ifdef TASK
void deferred(int *out, int n) {
  int row[n];
  // TASK: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang overruns a target task's copy{{.*}} [WF160]
#pragma omp target nowait firstprivate(row)
  *out = row[0];
}
#endif

#ifdef LAMBDA
#pragma omp begin declare target
int bins[4];
void count() {
#pragma omp parallel reduction(+ : bins)
  // LAMBDA: refusals.cpp:[[#@LINE+1]]:{{.*}} error: clang cannot reach the private copy{{.*}} from a lambda{{.*}} [WF160]
  [] { bins[1]++; }();
}
#pragma omp end declare target
#endif

void hostOnly(int *a, int n) {
  int local[n];
#pragma omp parallel reduction(min : a[0]) reduction(max : a[1])
  ;
}
