// Beside a file that was built without the plugin, the link fails exactly for the callees that could notice bytes.
// REQUIRES: device-runtime, llvm19+
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: %omp %wf -O1 -c callers.cpp callees.cpp
// RUN: %omp -O1 -c callers.cpp -o stock-callers.o
// RUN: %omp -O1 -c callees.cpp -o stock-callees.o
// RUN: %omp callers.o callees.o

// RUN: not %omp callers.o stock-callees.o 2> callees.txt
// RUN: FileCheck %s --check-prefix=CALLEES --implicit-check-not=Undefined < callees.txt
// CALLEES-DAG: Undefined reference to '_Z5moves5Owner__by_address_v1_0__define_it_in_a_file_built_with_warpfold'
// CALLEES-DAG: Undefined reference to '_Z5reads5Owner__by_address_v1_0__define_it_in_a_file_built_with_warpfold'
// CALLEES-DAG: Undefined reference to '_Z4sums6Buffer__by_address_v1_0__define_it
// CALLEES-DAG: Undefined reference to '_Z8compares8Anchored__by_address_v1_0__define_it
// CALLEES-DAG: Undefined reference to '_Z14writes_through6Buffer__by_address_v1_0__define_it
// CALLEES-DAG: Undefined reference to '_Z8variadic5Ownerz__takes_an_object_by_value__define_it
// CALLEES-DAG: Undefined reference to '_Z5taken5Owner__takes_an_object_by_value__define_it
// CALLEES-DAG: Undefined reference to '_Z5taken5Owner__by_address_v1_0__define_it
// CALLEES-DAG: Undefined reference to '_Z5taken5Owner__by_address_v1_0__body__define_it
// CALLEES-DAG: Undefined reference to '_ZN4Sink4takeE5Owner__by_address_v1_1__define_it
// CALLEES-DAG: Undefined reference to '_ZN4Base9inheritedE5Owner__by_address_v1_1__define_it

// RUN: not %omp stock-callers.o callees.o 2> callers.txt
// RUN: FileCheck %s --check-prefix=CALLERS --implicit-check-not=Undefined < callers.txt
// CALLERS-DAG: Undefined reference to '_Z5moves5Owner'
// CALLERS-DAG: Undefined reference to '_Z8compares8Anchored'
// CALLERS-DAG: Undefined reference to '_Z14writes_through6Buffer'
// CALLERS-DAG: Undefined reference to '_Z5taken5Owner'
// CALLERS-DAG: Undefined reference to '_ZN4Sink4takeE5Owner'
// CALLERS-DAG: Undefined reference to '_ZN4Base9inheritedE5Owner'

// A debug link drops no dead code.
// RUN: %omp %wf -O0 -g callers.cpp callees.cpp

// RUN: %omp %wf -O1 -mllvm -warpfold-by-value-checks=false -c callers.cpp callees.cpp
// RUN: %omp callers.o stock-callees.o
// RUN: %omp stock-callers.o callees.o

//--- classes.h
#pragma omp begin declare target
struct Owner {
  int *released, number = 1;
  Owner(int *released) : released(released) {}
  Owner(Owner &&from) : released(from.released) { from.released = nullptr; }
  ~Owner() {
    if (released)
      ++*released;
  }
};
struct Anchored {
  Anchored *self = this;
  Anchored() = default;
  Anchored(const Anchored &) {}
};
struct Buffer {
  int items[2] = {}, *first;
  Buffer() : first(items) {}
  ~Buffer() {}
};
template <class T>
struct Harmless {
  T value;
  Harmless(T value) : value(value) {}
  Harmless(const Harmless &other) : value(other.value) {}
  ~Harmless() {}
};
struct Sink {
  virtual int take(Owner);
};
struct Base {
  virtual int inherited(Owner);
};
int moves(Owner), reads(Owner), compares(Anchored), writes_through(Buffer), variadic(Owner, ...), taken(Owner);
int sums(Buffer), changes(Harmless<int>), taken_harmless(Harmless<int>);
#pragma omp end declare target

//--- callees.cpp
#include "classes.h"
#pragma omp begin declare target
static int use_up(Owner &owner) { return Owner(static_cast<Owner &&>(owner)).number; }
static int number_of(const Owner &owner) { return owner.number + *owner.released; }
int moves(Owner owner) { return use_up(owner); }
int reads(Owner owner) { return number_of(owner); }
int compares(Anchored anchored) { return anchored.self == &anchored; }
int writes_through(Buffer buffer) { return *buffer.first = 1, buffer.items[0]; }
int sums(Buffer buffer) {
  int sum = 0;
  for (int item : buffer.items)
    sum += item;
  return sum;
}
int variadic(Owner owner, ...) { return owner.number; }
int taken(Owner owner) { return use_up(owner); }
int changes(Harmless<int> harmless) { return ++harmless.value; }
int taken_harmless(Harmless<int> harmless) { return ++harmless.value; }
int Sink::take(Owner owner) { return use_up(owner); }
int Base::inherited(Owner owner) { return use_up(owner); }
#pragma omp end declare target

//--- callers.cpp
#include "classes.h"
struct Derived : Base {};
int main() {
  int n = 0;
#pragma omp target map(n)
  {
    n += moves(&n) + reads(&n) + compares({}) + writes_through({}) + variadic(&n, 1) + changes(1) + sums({});
    int (*volatile pointer)(Owner) = taken;
    int (*volatile harmless)(Harmless<int>) = taken_harmless;
    Derived derived;
    Base *volatile base = &derived;
    Sink sink;
    n += pointer(&n) + harmless(1) + base->inherited(&n) + sink.take(&n);
  }
  return n;
}
