// A virtual call that passes a non-trivial object tests for the file's methods, and they are inlined.
// RUN: %cuda_ir %wf -O2 -Rpass=warpfold %s 2>&1 | FileCheck %s --implicit-check-not=__warpfold_note --implicit-check-not=WF203
// CHECK: by address, not as bytes; the call tests for 'Sink::take(Owner)', 'Doubler::take(Owner)' [WF260]
// CHECK-LABEL: define {{.*}} @pass(
// CHECK-DAG: icmp eq ptr %{{[0-9]+}}, @_ZN4Sink4takeE5Owner
// CHECK-DAG: icmp eq ptr %{{[0-9]+}}, @_ZN7Doubler4takeE5Owner
// CHECK-NOT: .by_address
// CHECK: ret i32

// Only a file that is linked with others leaves a note, and not for a plain object.
// RUN: %cuda_ir %wf -O2 -fgpu-rdc %s | FileCheck %s --check-prefix=LINKED
// LINKED-LABEL: define {{.*}} @pass(
// LINKED: @__warpfold_note_leave(
// LINKED-NEXT: call noundef i32 %{{.*}} byval(%struct.Owner)
// LINKED-NEXT: @__warpfold_note_withdraw(
// LINKED-LABEL: define {{.*}} @pass_plain(
// LINKED-NOT: __warpfold_
// LINKED: ret i32

// A function that makes such a call does not take its own address, or nvlink would find a recursion and no stack size.
// RUN: %cuda_ir %wf -O0 -fgpu-rdc %s | FileCheck %s --check-prefix=ADDRESS --implicit-check-not='ptr @relay,'
// ADDRESS: load ptr, ptr @relay__address_v1

// RUN: not %cuda_ir %wf -O0 -DTAIL %s 2>&1 | FileCheck %s --check-prefix=TAIL
// TAIL: error: {{.*}} must stay a tail call{{.*}} [WF267]

struct Owner {
  int value;
  __device__ ~Owner() {}
};
struct Plain {
  int value;
};
struct Sink {
  __device__ virtual int take(Owner owner) { return owner.value; }
};
struct Doubler : Sink {
  __device__ int take(Owner owner) override { return 2 * owner.value; }
};
__device__ Sink sink;
__device__ Doubler doubler;

extern "C" __device__ int pass(Sink *to) { return to->take(Owner{3}); }
extern "C" __device__ int pass_plain(int (*to)(Plain)) { return to(Plain{3}); }
extern "C" __device__ int relay(Sink *to, Owner owner) { return to->take(owner); }

#ifdef TAIL
struct Copied {
  int (*next)(Copied);
  __device__ Copied(const Copied &);
};
__device__ int hand_on(Copied copied) { [[clang::musttail]] return copied.next(copied); }
#endif
