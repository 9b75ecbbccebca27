// A variable that the kernel only reads is transferred until its bytes have repeated, and then no more.
// REQUIRES: emulator, device-runtime, llvm19+
// RUN: %omp %wf %emulated -O2 -Rpass=warpfold-launch %s -o %t 2>&1 | grep WF410 | FileCheck %s --implicit-check-not=WF410
// RUN: env LIBOMPTARGET_INFO=48 %run %t 2>&1 | FileCheck %s --check-prefix=LOG --implicit-check-not=Copying
// RUN: %omp %wf -O2 -Rpass=warpfold-launch -mllvm -warpfold-kept-copies=false -c %s -o %t.o 2>&1 | not grep WF410

#define LOOP(CLAUSES) _Pragma(#CLAUSES) for (int i = 0; i < 64; i++)

void declined(int *table, int **seen, int *out) {
  LOOP(omp target teams distribute parallel for map(to : table[0 : 64])) out[i] = table[i]++;
  LOOP(omp target teams distribute parallel for map(to : table[0 : 64])) seen[i] = table + i;
  LOOP(omp target teams distribute parallel for map(to : table[0 : 64])) out[i] = (long)table;
  LOOP(omp target teams distribute parallel for map(to : table[0 : 64])) out[i] = __atomic_load_n(table, 0);
  LOOP(omp target teams distribute parallel for map(to : table[0 : 257])) out[i] = table[i];
  LOOP(omp target teams distribute parallel for map(present, to : table[0 : 64])) out[i] = table[i];
  LOOP(omp target teams distribute parallel for map(to : table[0 : 64]) nowait) out[i] = table[i];
}

int main() {
  int storage[64], *out = storage, table[4] = {1, 2, 3, 4};
#pragma omp target enter data map(alloc : out[0 : 64])
  // LOG-COUNT-3: Copying data from host to device, {{.*}} Size=16
  for (int round = 0; round < 9; round++)
    // CHECK: kept-copies.cpp:[[#@LINE+1]]:{{.*}} [WF410]
    LOOP(omp target teams distribute parallel for map(to : table)) out[i] = table[i % 4];

  // LOG: Copying data from host to device, {{.*}} Size=24
  // LOG: Copying data from host to device, {{.*}} Size=8
  // LOG: Copying data from host to device, {{.*}} Size=24
  const auto fill = [out, low = 1L, high = 2L](int i) { out[i] = low + high; };
  for (int round = 0; round < 9; round++)
    // CHECK: kept-copies.cpp:[[#@LINE+1]]:{{.*}} [WF410]
    LOOP(omp target teams distribute parallel for) fill(i);
}
