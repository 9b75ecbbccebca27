// libomptarget 19 ends a dynamic schedule with a race that crashes on a GPU. The emulator must not hide it.
// RUN: %emu_omp_c -O2 %s -o %t
// RUN: not --crash %emu_run %t 2>&1 | FileCheck %s
// CHECK: invalid-address: 8-byte read at 0x8, which is a null pointer {{.*}} thread [1, 0, 0]
int main(void) {
  int values[100];
#pragma omp target parallel for schedule(dynamic, 3) num_threads(32)
  for (int i = 0; i < 100; i++)
    values[i] = i;
}
