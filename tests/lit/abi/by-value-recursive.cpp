// In OpenMP, a recursive callee keeps clang's convention.
// RUN: %omp_ir %wf -O0 -Rpass=warpfold -Rpass-missed=warpfold %s 2>&1 | FileCheck %s --implicit-check-not=WF260
// CHECK: is passed as bytes: the callee is recursive [WF261]
// CHECK: define {{.*}} @_Z7descend5Owneri(ptr noundef byval(%struct.Owner)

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
