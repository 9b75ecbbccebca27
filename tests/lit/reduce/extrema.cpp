// A team shares an integer array that is reduced by min or max.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-reduce -Rpass-missed=warpfold-reduce %s 2>%t.err | FileCheck %s --check-prefix=IR
// RUN: grep -E 'WF105|WF154' %t.err | sort -t: -k2n | FileCheck %s
// RUN: %omp_ir %wf -O2 -mllvm -warpfold-share-extrema=false %s | not grep -E 'atomicrmw u?(min|max)'

// IR-DAG: atomicrmw max ptr {{.*}}, i32
// IR-DAG: atomicrmw umin ptr {{.*}}, i64

namespace std {
template <class T>
const T &max(const T &a, const T &b) { return a < b ? b : a; }
} // namespace std

#define TEXT(...) #__VA_ARGS__
#define LOOP(CLAUSES, ...) \
  _Pragma(TEXT(omp target teams distribute parallel for CLAUSES is_device_ptr(k))) for (int i = 0; i < n; i++) { __VA_ARGS__; }
#define MAX(...) LOOP(reduction(max : h), __VA_ARGS__)

inline int twice(int a) { return 2 * a; }
inline int advance(int *at) { return ++*at; }

void extrema(int *k, int n, int (&h)[16], unsigned long *s) {
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} [WF105]
  MAX(h[k[i]] = std::max(h[k[i]], twice(i) + 1))
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} [WF105]
  MAX(h[k[i]] = h[k[i]] > i ? h[k[i]] : i)
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} private section replaced {{.*}} [WF105]
  LOOP(reduction(min : s [0:n]), const unsigned long v = i; if (v < s[k[i]]) s[k[i]] = v)

  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} stays private: it is used other{{.*}} [WF154]
  MAX(h[0] = std::max(h[0], h[k[i]]))
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} [WF154]
  MAX(h[k[i]] = std::max(h[k[i + 1]], i))
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} [WF154]
  MAX(h[k[i]] = std::max(h[k[i]], advance(k + i)))
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} [WF154]
  MAX(int at = 0, low = 0; h[std::max(at, low)] = std::max(h[std::max(at, low)], at = 3))
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} [WF154]
  MAX(if (i < h[k[i]]) h[k[i]] = i)
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} [WF154]
  MAX(if (unsigned(i) > unsigned(h[k[i]])) h[k[i]] = i)
  // CHECK: extrema.cpp:[[#@LINE+1]]:{{.*}} [WF154]
  MAX(if (i > h[k[i]]) h[k[i]] = i, k[i] = 0)
}
