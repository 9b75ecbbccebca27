// The stack that nvlink asks of the driver has room for an alloca beside a large frame, with LTO too.
// REQUIRES: llvm19
// RUN: %omp %wf -O2 -v %s -o %t 2>&1 | FileCheck %s
// RUN: %omp %wf -O2 -foffload-lto -v %s -o %t 2>&1 | FileCheck %s
// CHECK: nvlink info {{.*}} 9{{[0-9][0-9][0-9]}} stack

[[gnu::noinline]] static int onStack(int length) {
  volatile int *work = static_cast<int *>(__builtin_alloca(length * sizeof(int)));
  return work[length - 1] = length;
}

int main(int count, char **) {
  int result;
#pragma omp target teams distribute parallel for map(from : result)
  for (int i = 0; i < 1; i++) {
    volatile int frame[2000];
    frame[count] = onStack(count);
    result = frame[count];
  }
  return result;
}
