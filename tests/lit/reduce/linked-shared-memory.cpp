// The linker charges an unoptimised kernel for the regions of all kernels, so many reductions must not add up.
// REQUIRES: llvm19, device-runtime
// RUN: %omp %wf -O0 -DFIRST=0 -c %s -o %t.first.o
// RUN: %omp %wf -O0 -DFIRST=8 -c %s -o %t.second.o
// RUN: %omp %t.first.o %t.second.o -Xoffload-linker -v -o %t 2>&1 | grep -o '[0-9]* bytes smem' | sort -n | FileCheck %s
// CHECK-COUNT-16: {{^[3-5][0-9][0-9][0-9]}} bytes smem

struct Total {
  long value[8] = {};
  ~Total() { value[0] = -1; }
};
#pragma omp declare reduction(+ : Total : omp_out.value[0] += omp_in.value[0])

template <int K>
void run(long *out) {
#pragma omp target teams distribute is_device_ptr(out)
  for (int row = 0; row < 2; row++) {
    Total total;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < 100; i++)
      total.value[0] += K;
    out[row] = total.value[0];
  }
  if constexpr (K % 8 != 7)
    run<K + 1>(out);
}
template void run<FIRST>(long *);

#if FIRST == 0
int main() {}
#endif
