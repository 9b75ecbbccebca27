// An inline caller passes its object by address, although the linker keeps its symbol from a file without the plugin.
// REQUIRES: emulator, llvm19
// RUN: %omp %emulated -O0 -DSTOCK -c %s -o %t.stock.o
// RUN: %omp %wf %emulated -O0 -DKERNEL -c %s -o %t.kernel.o
// RUN: %omp %wf %emulated -O0 -c %s -o %t.o
// RUN: %omp %emulated %t.stock.o %t.o %t.kernel.o -o %t && %run %t | FileCheck %s
// CHECK: released 2, same address 1

// RUN: %omp %wf %emulated -O0 -mllvm -warpfold-by-value-checks=false -c %s -o %t.o
// RUN: %omp %emulated %t.stock.o %t.o %t.kernel.o -o %t && %run %t | FileCheck %s --check-prefix=BYTES
// BYTES: released 4

#include <cstdio>

#pragma omp begin declare target
struct Owner {
  int *released;
  Owner(int *released) : released(released) {}
  Owner(Owner &&from) : released(from.released) { from.released = nullptr; }
  ~Owner() {
    if (released)
      ++*released;
  }
};
inline void sink(Owner owner) { Owner kept(static_cast<Owner &&>(owner)); }
inline void once(int *released) { sink(released); }
inline void twice(int *released) { once(released), once(released); }
void (*stock_address())(int *);
bool run(int *released);
#ifdef STOCK
void (*stock_address())(int *) { return twice; }
#elif !defined(KERNEL)
bool run(int *released) { return twice(released), stock_address() == twice; }
#endif
#pragma omp end declare target

#ifdef KERNEL
int main() {
  int released = 0, is_same = 0;
#pragma omp target map(released, is_same)
  is_same = run(&released);
  std::printf("released %d, same address %d\n", released, is_same);
}
#endif
