// Every vtable gets its type, and a file with neither operator gets nothing else.
// RUN: %cuda_ir %wf -O0 %s | FileCheck %s --implicit-check-not='define {{.*}}@__warpfold_{{cast|type|vtable}}'
// RUN: %cuda_ir %wf -O0 -fno-rtti %s | not grep __warpfold_type
// RUN: %cuda_ir %wf -O0 -mllvm -warpfold-repair-typeid=false %s | not grep __warpfold_type
// Without the passes, the descriptions need no symbol.
// RUN: %cuda -fplugin=%plugin -O1 --offload-device-only -c %s -o %t.cubin
// The operators read a vtable pointer through one function.
// RUN: %cuda_ir -fplugin=%plugin -O0 -DCAST %s > %t.ll
// RUN: %opt -passes=warpfold-abi -pass-remarks=warpfold -S < %t.ll 2> %t.remarks > %t.once.ll
// RUN: FileCheck %s --check-prefix=CAST --implicit-check-not=__dynamic_cast < %t.once.ll
// RUN: grep WF270 %t.remarks
// RUN: %opt -passes=warpfold-abi,warpfold-abi -S < %t.ll | diff - %t.once.ll

struct Root {
  long data;
  __device__ virtual void method() {}
};
struct Middle : virtual Root {};
namespace {
struct Leaf : private Middle {};
} // namespace

// CHECK-DAG: @_ZTV4Root = {{.*}} [ptr null, ptr @__warpfold_type_v1_4Root, ptr @_ZN4Root6methodEv]
// CHECK-DAG: @_ZTCN12_GLOBAL__N_14LeafE0_6Middle = {{.*}} ptr @__warpfold_type_v1_6Middle], {{.*}} ptr @__warpfold_type_v1_6Middle, ptr @_ZN4Root6methodEv]
// CHECK-DAG: @__warpfold_type_v1_6Middle = linkonce_odr hidden constant
// CHECK-DAG: @__warpfold_type_v1_N12_GLOBAL__N_14LeafE = internal constant
// CHECK-DAG: = internal constant {{.*}} c"*N12_GLOBAL__N_14LeafE\00"
// CHECK-DAG: { ptr @__warpfold_type_v1_6Middle, i64 0, i64 0, i64 0 }, {{.*}} { ptr @__warpfold_type_v1_4Root, i64 -24, i64 0, i64 0 }]
#ifndef CAST
__global__ void make(void **out) {
  Leaf leaf;
  *out = &leaf;
}
#else
// CAST: call {{.*}}@__warpfold_cast_pointer(ptr {{.*}}, ptr {{.*}}@__warpfold_type_v1_4Root, ptr {{.*}}@__warpfold_type_v1_6Middle)
// CAST: Function Attrs: alwaysinline
// CAST: define internal {{.*}}ptr @__warpfold_vtable_of(ptr
__global__ void cast(Root *root, Middle **out) { *out = dynamic_cast<Middle *>(root); }
#endif
