// A teams region around parallel reductions becomes an SPMD kernel, unless something else in it needs the runtime.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %opt -passes=warpfold-reduce,verify -S %t.ll | FileCheck %s
// RUN: %opt -passes=warpfold-reduce -warpfold-direct-teams=false -S %t.ll | FileCheck %s --check-prefix=OFF

#define ROWS(NAME, CLAUSE, BODY, AFTER)                                                              \
  extern "C" void NAME(double *x, int n) {                                                           \
    _Pragma("omp target teams distribute is_device_ptr(x)") for (int r = 0; r < n; r++) {            \
      double s = 0;                                                                                  \
      _Pragma(TEXT(omp parallel for reduction(+ : s) CLAUSE)) for (int c = 0; c < n; c++) s += BODY; \
      x[r] = s;                                                                                      \
      AFTER;                                                                                         \
    }                                                                                                \
  }
#define TEXT(...) #__VA_ARGS__
extern "C" int omp_get_thread_num(), omp_get_level();
void elsewhere();

void clear(double *x, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    x[i] = 0;
}
[[gnu::noinline]] void outOfLine(double *x, int n) { clear(x, n); }
void halve(double *x, int n) { n ? halve(x, n / 2) : clear(x, n); }

// The first field asks for the runtime's state machine, and the third is the mode: 1 generic, 3 generic made SPMD.
// CHECK: _plain_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
// OFF: _plain_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 1, i8 {{[01]}}, i8 1,
ROWS(plain, , x[r * n + c], )
// CHECK: _limited_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
ROWS(limited, num_threads(32), x[c], )
// CHECK: _covered_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
ROWS(covered, num_threads(1024), x[c], )
// CHECK: _conditional_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
ROWS(conditional, if (n > 9), x[c], )
// CHECK: _numbered_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
ROWS(numbered, , omp_get_thread_num(), )
// CHECK: _levelled_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 1, i8 {{[01]}}, i8 1,
ROWS(levelled, , omp_get_level(), )
// CHECK: _calling_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
ROWS(calling, , x[c], clear(x, n))
// CHECK: _kept_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 1, i8 {{[01]}}, i8 1,
ROWS(kept, , x[c], outOfLine(x, n))
// CHECK: _recursive_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 1, i8 {{[01]}}, i8 1,
ROWS(recursive, , x[c], halve(x, n))
// CHECK: _opaque_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 1, i8 {{[01]}}, i8 1,
ROWS(opaque, , x[c], elsewhere())

// Clang leaves this copy on the stack, and the plugin moves it to where all threads can reach it.
struct Scale {
  double by, plus;
};
// CHECK: _stack_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
extern "C" void stack(double *x, Scale scale) {
#pragma omp target teams distribute firstprivate(scale) is_device_ptr(x)
  for (int r = 0; r < 9; r++) {
    double s = 0;
#pragma omp parallel for reduction(+ : s)
    for (int c = 0; c < 9; c++)
      s += scale.by;
    x[r] = s;
  }
}

// CHECK: _split_l{{[0-9]+}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
extern "C" void split(double *x, int n) {
#pragma omp target is_device_ptr(x)
#pragma omp teams distribute
  for (int r = 0; r < n; r++) {
    double s = 0;
#pragma omp parallel
#pragma omp for reduction(+ : s)
    for (int c = 0; c < n; c++)
      s += x[c];
    x[r] = s;
  }
}
