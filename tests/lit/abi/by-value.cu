// Direct calls pass non-trivial objects by address. What other files can call keeps clang's convention.
// RUN: %cuda_ir -O0 %s > %t.ll
// RUN: %opt -passes=warpfold-abi -pass-remarks=warpfold -pass-remarks-missed=warpfold -S < %t.ll > %t.once.ll 2> %t.remarks
// RUN: FileCheck %s < %t.once.ll
// RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
// RUN: %opt -passes=warpfold-abi -warpfold-by-value-checks=false -pass-remarks-missed=warpfold -S < %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BYTES
// RUN: %opt -passes=warpfold-abi,warpfold-abi -S < %t.ll | diff - %t.once.ll
// RUN: %opt -passes=warpfold-abi -warpfold-by-address=false -S < %t.ll | diff - <(opt -S < %t.ll)

struct Owner {
  int *block;
  __device__ ~Owner() {}
};
struct Plain {
  int value;
};

extern "C" {
// CHECK-DAG: define {{.*}}void @exported(ptr noundef byval(%struct.Owner)
// CHECK-DAG: define internal void @exported.by_address(ptr noundef align 8 %0, ptr noundef byval(%struct.Plain)
// CHECK-DAG: define void @exported__by_address_v1_0__{{[a-z_]+}}(ptr noundef align 8 %0, ptr noundef byval(%struct.Plain)
__device__ void exported(Owner, Plain) {}
// CHECK-DAG: define internal void @everywhere(ptr noundef align 8 %0) #{{[0-9]+}} {
inline __device__ void everywhere(Owner) {}
__device__ void elsewhere(Owner);

// CHECK-DAG: call void @exported.by_address(ptr noundef align 8 %{{[0-9]+}}, ptr noundef byval(%struct.Plain)
// CHECK-DAG: call void @everywhere(ptr noundef align 8 %
// CHECK-DAG: call void @elsewhere__by_address_v1_0__{{[a-z_]+}}(ptr noundef align 8 %
// CHECK-DAG: declare void @elsewhere__by_address_v1_0__
// REMARK-COUNT-3: is passed by address, not as bytes [WF260]
// BYTES-DAG: define linkonce void @elsewhere__by_address_v1_0__{{[a-z_]+}}(ptr noundef align 8 %
// BYTES-DAG: call void @elsewhere(ptr noundef byval(%struct.Owner)
// BYTES-DAG: is passed as bytes if the callee's file was built without the plugin [WF261]
__device__ void caller() {
  exported(Owner(), Plain());
  everywhere(Owner());
  elsewhere(Owner());
}
}
