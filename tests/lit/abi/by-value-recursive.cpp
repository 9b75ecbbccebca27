// A recursive callee takes its object by address in OpenMP too.
// RUN: %omp_ir %wf -O0 -Rpass=warpfold -Rpass-missed=warpfold %s 2>&1 | FileCheck %s --implicit-check-not=WF261
// CHECK: is passed by address, not as bytes [WF260]
// CHECK: define {{.*}} @_Z7descend5Owneri(ptr noundef byval(%struct.Owner)
// CHECK: define internal {{.*}} @_Z7descend5Owneri.by_address(ptr noundef align 8 %
// CHECK: call void @_Z7descend5Owneri.by_address(ptr noundef align 8 %

#pragma omp begin declare target
struct Owner {
  int *block;
  ~Owner() {}
};

void descend(Owner owner, int depth) {
  if (depth > 0)
    descend(owner, depth - 1);
}
#pragma omp end declare target
