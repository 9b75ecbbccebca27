// With -fplugin, clang's front end survives full debug info for scans, wherever they stand.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O0 -g %s | FileCheck %s
// CHECK-COUNT-3: call void @__warpfold_scan_begin_bytes

using Sum = int;

#define ROWS                                                                             \
  _Pragma("omp target teams distribute") for (int row = 0; row < 4; row++) {             \
    Sum sum = 0;                                                                         \
    _Pragma("omp parallel for reduction(inscan, + : sum)") for (int i = 0; i < 9; i++) { \
      sum += i;                                                                          \
      _Pragma("omp scan inclusive(sum)") out[row * 9 + i] = sum;                         \
    }                                                                                    \
  }

namespace space {
template <class Sum>
void instantiated(Sum *out) { ROWS }
struct Class {
  void method(int *out) { ROWS }
};
} // namespace space

void all(int *out) {
  space::instantiated(out);
  space::Class().method(out);
  [](int *out) { ROWS }(out);
}
