// Objects are passed by address through static archives, aliases and weak functions, and dead code needs nothing.
// REQUIRES: emulator, llvm19
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: %omp %wf %emulated -O1 -c main.cpp callee.cpp taker.cpp reader.cpp
// RUN: llvm-ar rcs libparts.a callee.o taker.o reader.o
// RUN: %omp %emulated main.o libparts.a -o archived && %run ./archived | FileCheck %s
// RUN: %omp %emulated reader.o callee.o taker.o main.o -o reversed && %run ./reversed | FileCheck %s
// CHECK: got 12111, released 6
// CHECK: replaced 33777, released 11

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
template <int N>
int times(Owner owner) { return Owner(static_cast<Owner &&>(owner)).released ? N * ask() : 0; }
int replaced(Owner), not_replaced(Owner), use_replaced(int *released);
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
int replaced(Owner owner) { return Owner(static_cast<Owner &&>(owner)).released ? 7 : 0; }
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
// The function that replaces it withholds its symbol.
[[gnu::weak]] int replaced(Owner) { return 1; }
[[gnu::weak]] int not_replaced(Owner owner) { return Owner(static_cast<Owner &&>(owner)).released ? 3 : 0; }
int use_replaced(int *released) {
  int (*volatile pointer)(Owner) = replaced;
  return 10 * replaced(released) + 100 * pointer(released);
}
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
#pragma omp target map(got, released)
  {
    int (*volatile pointer)(Owner) = not_replaced;
    got = replaced(&released) + use_replaced(&released) + 1000 * pointer(&released) + 10000 * not_replaced(&released);
  }
  std::printf("replaced %d, released %d\n", got, released);
}
