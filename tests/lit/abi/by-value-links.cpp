// Objects are passed by address through static archives, and the program links whenever stock clang's does.
// REQUIRES: emulator
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: %omp %wf %emulated -O1 -c main.cpp callee.cpp taker.cpp
// RUN: %omp %emulated -O1 -c reader.cpp
// RUN: llvm-ar rcs libparts.a callee.o taker.o reader.o
// RUN: %omp %emulated main.o libparts.a -o archived && %run ./archived | FileCheck %s
// RUN: %omp %emulated reader.o callee.o taker.o main.o -o reversed && %run ./reversed | FileCheck %s
// CHECK: got 12111, released 6

// Without stand-ins, a call into a file that was built without the plugin fails the link.
// RUN: %omp %wf %emulated -O1 -mllvm -warpfold-by-value-stand-ins=false -c main.cpp -o strict.o
// RUN: not %omp %emulated strict.o callee.o taker.o reader.o -o strict 2>&1 | FileCheck %s --check-prefix=STRICT
// STRICT: Undefined reference to '_Z4look5Owner__by_address_v1_0'

//--- owner.h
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
int sink(Owner), sink_and_ask(Owner), look(Owner), ask(), other_name(Owner), never_defined(Owner), unused(Owner);
template <int N> int times(Owner owner) { return Owner(static_cast<Owner &&>(owner)).released ? N * ask() : 0; }
int (*taken(bool alias))(Owner), (*instance())(Owner);
#pragma omp end declare target

//--- callee.cpp
#include "owner.h"
#pragma omp begin declare target
int sink(Owner owner) { return Owner(static_cast<Owner &&>(owner)).released ? 1 : 0; }
int other_name(Owner) __attribute__((alias("_Z4sink5Owner")));
int kept(Owner) { return 0; }
int unused_name(Owner) __attribute__((alias("_Z4kept5Owner")));
// It needs another file, so it does not take its own address.
int sink_and_ask(Owner owner) { return Owner(static_cast<Owner &&>(owner)).released ? ask() : 0; }
template int times<1000>(Owner);
int unused(Owner owner) { return never_defined(static_cast<Owner &&>(owner)); }
#pragma omp end declare target

//--- taker.cpp
#include "owner.h"
#pragma omp begin declare target
int (*taken(bool alias))(Owner) { return alias ? other_name : sink_and_ask; }
int (*instance())(Owner) { return times<1000>; }
#pragma omp end declare target
#ifndef __NVPTX__
int never_defined(Owner) { return 0; }
#endif

//--- reader.cpp
#include "owner.h"
#pragma omp begin declare target
int look(Owner owner) { return owner.released ? 100 : 0; }
int ask() { return 10; }
#pragma omp end declare target

//--- main.cpp
#include "owner.h"
#include <cstdio>
int main() {
  int got = 0, released = 0;
#pragma omp target map(got, released)
  {
    got = sink(&released) + taken(false)(&released) + look(&released) + instance()(&released);
    got += 1000 * (other_name(&released) + taken(true)(&released));
  }
  std::printf("got %d, released %d\n", got, released);
}
