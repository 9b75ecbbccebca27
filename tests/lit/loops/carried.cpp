// Iterations change threads only where none can leave anything for a later one. Each loop is an attempt to pass the proof.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-reduce %s 2>&1 >/dev/null | grep WF104 | sort -t: -k2n | FileCheck %s

extern "C" double fmax(double, double);
namespace std {
template <class T>
const T &max(const T &a, const T &b) { return a < b ? b : a; }
} // namespace std

#define TEXT(...) #__VA_ARGS__
#define LOOP(CLAUSES, ...) \
  _Pragma(TEXT(omp target parallel for CLAUSES is_device_ptr(x, y))) for (int i = 0; i < n; i++) { __VA_ARGS__; }
#define SUM(...) LOOP(reduction(+ : s), __VA_ARGS__)
#define MAX(...) LOOP(reduction(max : m), __VA_ARGS__)

inline double square(double a) { return a * a; }
inline void halve(double &a) { a /= 2; }
inline void bump(double *at) { *at += 1; }
double elsewhere(double);
double counter;

void accumulating(const double *x, double *y, int n, double s, double m, int k, int (&bins)[8]) {
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  SUM(s += x[i] * y[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  SUM(if (x[i] > 0) s -= square(x[i]); else s++)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  SUM(double own = x[i]; halve(own); s = own + s)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  LOOP(reduction(+ : s) private(m), m = x[i]; s += m)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  LOOP(reduction(^ : bins), bins[i % 8] ^= i)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  MAX(m = fmax(m, square(x[i])))
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  MAX(m = x[i] < m ? m : x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  MAX(if (m < x[i]) m = x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  MAX(m = std::max(m, x[i]))
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} in tiles
  LOOP(reduction(min : k), if (i <= k) k = i)
}

void runningValue(const double *x, double *y, int n, double s, double m, int k, int (&bins)[8]) {
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s = 2 * s + x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s += s)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s = x[i] - s)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s *= x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s = x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(if (s < 10) s += x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s += x[i]; halve(s))
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s = fmax(s, x[i]))
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  LOOP(reduction(+ : s, k), s += k++)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  LOOP(reduction(+ : bins), bins[i % 8] = bins[(i + 1) % 8] + 1)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  MAX(if (m > x[i]) m = x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  MAX(if (m < x[i]) m = y[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  MAX(m = m < x[i] ? x[i] : 0)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  LOOP(reduction(max : m) reduction(+ : k), if (m < x[i]) m = x[i], k++)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  LOOP(reduction(max : m) reduction(+ : k), if (m < x[i]) m = x[i]; else k++)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  LOOP(reduction(max : k), if (unsigned(k) < unsigned(i)) k = i)
}

void otherState(const double *x, double *y, int n, double s, double m) {
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  LOOP(reduction(+ : s) firstprivate(m), s += m; m = x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  LOOP(reduction(+ : s) firstprivate(m), s += m; halve(m))
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  LOOP(reduction(+ : s) private(m), if (i < 128) m = 0; s += m++)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(y[i % 128] += 1; s += x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(bump(y + i % 128); s += x[i])
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(double own = 0; bump(i % 2 ? &own : y); s += own)
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s += __atomic_exchange_n((long *)y + i % 128, i, __ATOMIC_RELAXED))
  // CHECK: carried.cpp:[[#@LINE+1]]:{{.*}} at a time, so
  SUM(s += elsewhere(x[i]))
}
