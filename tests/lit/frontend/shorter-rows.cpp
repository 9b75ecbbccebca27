// A collapsed nest with a last value is refused if its rows get shorter, and only then.
// RUN: %omp_ir %wf %s > /dev/null
// RUN: not %omp_ir %wf -DRISING_START %s 2>&1 | FileCheck %s
// RUN: not %omp_ir %wf -DFALLING_END %s 2>&1 | FileCheck %s
// RUN: not %omp_ir %wf -DDESCENDING %s 2>&1 | FileCheck %s

// CHECK: shorter-rows.cpp:{{.*}} error: clang cannot find the last values{{.*}} [WF160]

#define NEST _Pragma("omp target parallel for collapse(2) lastprivate(last)")

void device(int n, int last) {
#if RISING_START
  NEST for (int i = 0; i < n; i++) for (int k = i; k < n; k++) last = k;
#elif FALLING_END
  NEST for (int i = n; i > 0; i--) for (int k = 0; i > k; k++) last = k;
#elif DESCENDING
  NEST for (int i = 0; i < n; i++) for (int k = n - i; k >= 0; k--) last = k;
#endif
  NEST for (int i = 0; i < n; i++) for (int k = 0; k <= i; k++) last = k;
  NEST for (int i = 0; i < n; i++) for (int k = n - i; k <= n; k++) last = k;
  NEST for (int i = 0; i < n; i++) for (int k = i; k < i + 4; k++) last = k;
}
