// The pointers of a `target data` construct are looked up only if nothing in its region can unmap their data.
// REQUIRES: emulator, device-runtime, llvm19+
// DEFINE: %{compile} = %omp %wf -O2 -Rpass=warpfold-launch -Rpass-missed=warpfold-launch -fno-caret-diagnostics %s
// RUN: %{compile} %emulated -o %t 2>&1 | grep -E 'WF409|WF455' | FileCheck %s --implicit-check-not=WF4
// RUN: env LIBOMPTARGET_INFO=9 %run %t 2>&1 | FileCheck %s --check-prefix=LOG --implicit-check-not=DynRefCount=2
// RUN: %{compile} -c -o %t.o -mllvm -warpfold-find-pointers=false 2>&1 | not grep -E 'WF409|WF455'

void fill(int *cells) {
#pragma omp target teams distribute parallel for is_device_ptr(cells)
  for (int i = 0; i < 64; i++)
    cells[i] = i;
}

void release(int *cells) {
#pragma omp target exit data map(release : cells[0 : 64])
}

[[gnu::weak]] void unknown() {}

void found(int *cells) {
  // CHECK: pointers.cpp:[[#@LINE+1]]:{{.*}} device addresses are looked up if their data is present [WF409]
#pragma omp target data use_device_ptr(cells)
  for (int round = 0; round < 2; round++)
    fill(cells);
}

void declined(int *cells, int *other, int &ready, bool wanted) {
  // CHECK: pointers.cpp:[[#@LINE+1]]:{{.*}} the region may unmap data, or {{.*}} [WF455]
#pragma omp target data use_device_ptr(cells)
  release(other), fill(cells);
  // CHECK: pointers.cpp:[[#@LINE+1]]:{{.*}} the region may unmap data, or {{.*}} [WF455]
#pragma omp target data use_device_ptr(cells)
  unknown(), fill(cells);
  // CHECK: pointers.cpp:[[#@LINE+1]]:{{.*}} synchronise with a thread that does [WF455]
#pragma omp target data use_device_ptr(cells)
  __atomic_store_n(&ready, 1, __ATOMIC_RELEASE), fill(cells);
  // CHECK: pointers.cpp:[[#@LINE+1]]:{{.*}} the construct has an if clause [WF455]
#pragma omp target data use_device_ptr(cells) if (wanted)
  fill(cells);
#pragma omp target data use_device_ptr(cells) map(other[0 : 64])
  fill(cells);
}

// LOG: Creating new map entry
// LOG: Entering OpenMP data region with being_mapper at device-pointers.cpp:22
// LOG-COUNT-2: Entering OpenMP kernel
// LOG: Exiting OpenMP data region with end_mapper
int main() {
  int cells[64];
#pragma omp target enter data map(alloc : cells)
  found(cells);
}
