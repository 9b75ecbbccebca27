// A call on a local object is made direct only when nothing can have changed the object's class.
// RUN: %cuda_ir -O1 -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %opt -passes='warpfold<early>' -S %t.ll | FileCheck %s
// RUN: %cuda_ir %wf -O1 -Rpass=warpfold -Rpass-analysis=warpfold %s 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

struct Base {
  int field = 0;
  __device__ static void *operator new(decltype(sizeof 0), Base *at) { return at; }
  __device__ virtual int get() = 0;
  __device__ virtual ~Base() {}
};
struct One : Base {
  __device__ int get() override { return ++field; }
};
struct Other {
  __device__ virtual long other() { return 0; }
};
struct Second : Other, Base {
  __device__ int get() override { return 2; }
};
struct Turncoat : Base {
  __device__ int get() override { return (new (this) One)->field; }
};
struct Registered;
__device__ Registered *last;
struct Registered : One {
  __device__ Registered() { last = this; }
};
__device__ void elsewhere(Base *);

extern "C" {

// CHECK-LABEL: @local(
// CHECK: call {{.*}} @_ZN3One3getEv(
// CHECK: call {{.*}} @_ZN3One3getEv(
__device__ int local() {
  One one;
  Base *base = &one;
  // REMARK: proven.cu:[[@LINE+1]]:{{.*}} virtual call made direct: the object's class has 'One::get()' [WF202]
  return base->get() + base->get();
}

// CHECK-LABEL: @second_base(
// CHECK: call {{.*}} @_ZThn8_N6Second3getEv(
__device__ int second_base() {
  Second second;
  Base *base = &second;
  return base->get();
}

// CHECK-LABEL: @two_objects(
// CHECK: call {{.*}}i32 %{{[0-9]+}}(
__device__ int two_objects(bool which) {
  One one;
  Second second;
  Base *base = &one;
  if (which)
    base = &second;
  // REMARK: proven.cu:[[@LINE+1]]:{{.*}} virtual call is decided after inlining; so far it may call 'One::get()'{{.*}} [WF206]
  return base->get();
}

// CHECK-LABEL: @escapes(
// CHECK: call {{.*}}i32 %{{[0-9]+}}(
__device__ int escapes() {
  One one;
  Base *base = &one;
  elsewhere(base);
  return __builtin_launder(base)->get();
}

// CHECK-LABEL: @escapes_in_constructor(
// CHECK: call {{.*}}i32 %{{[0-9]+}}(
__device__ int escapes_in_constructor() {
  Registered registered;
  Base *base = &registered;
  return base->get();
}

// CHECK-LABEL: @replaces_itself(
// CHECK-COUNT-2: call {{.*}}i32 %{{[0-9]+}}(
__device__ int replaces_itself() {
  Turncoat turncoat;
  Base *base = &turncoat;
  return base->get() + __builtin_launder(base)->get();
}

// A write through a pointer that may lead to the object counts, but only if it can hit a vtable pointer.
// CHECK-LABEL: @writes_field(
// CHECK: call {{.*}} @_ZN3One3getEv(
__device__ int writes_field(Base *other, bool which) {
  One one;
  Base *base = &one;
  (which ? base : other)->field = 1;
  return base->get();
}

// CHECK-LABEL: @writes_anywhere(
// CHECK: call {{.*}}i32 %{{[0-9]+}}(
__device__ int writes_anywhere(Base *other, bool which, int at) {
  One one;
  Base *base = &one;
  reinterpret_cast<char *>(which ? base : other)[at] = 1;
  return base->get();
}

// CHECK-LABEL: @rebuilt(
// CHECK: call {{.*}}i32 %{{[0-9]+}}(
__device__ int rebuilt() {
  Turncoat turncoat;
  Base *base = &turncoat;
  new (base) One;
  return __builtin_launder(base)->get();
}
}
