// Each slot without a method gets a stub that names it. Offsets in a vtable are null too, and stay so.
// RUN: %cuda_ir -O0 %s > %t.cuda.ll
// RUN: %opt -passes=warpfold-virtual -S %t.cuda.ll | FileCheck %s --check-prefixes=CHECK,CUDA
// RUN: %omp_ir -O0 -x c++ %s > %t.omp.ll
// RUN: %opt -passes=warpfold-virtual -S %t.omp.ll | FileCheck %s --check-prefixes=CHECK,OPENMP
// RUN: %cuda_ir %wf -O0 -Rpass=warpfold-virtual %s 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// Off, the slots stay as clang left them.
// RUN: %opt -passes=warpfold-virtual -warpfold-repair-empty-slots=false -S %t.cuda.ll \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=__warpfold_empty_slot
// OFF: @_ZTVN8geometry5ShapeIfEE = {{.*}} ptr @__cxa_pure_virtual, ptr @__cxa_pure_virtual, ptr @__cxa_deleted_virtual]

#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif

namespace geometry {
struct Pad {
  BOTH virtual void pad() {}
};
template <class T>
struct Shape {
  BOTH virtual T area(int) const = 0;
  BOTH virtual bool operator<(const Shape &) = 0;
  BOTH virtual void never() = delete;
};
struct Polygon : Shape<float> {};
struct Square : Pad, Polygon {
  BOTH float area(int) const override { return 1; }
  BOTH bool operator<(const Shape &) override { return false; }
};
} // namespace geometry

struct Face {
  BOTH virtual void show() {}
  virtual void print() {}
};
struct Shared : virtual Face {};

BOTH void make() {
  geometry::Square square;
  Shared shared;
}
#ifndef __CUDACC__
#pragma omp declare target(make)
#endif

// CHECK-DAG: @_ZTVN8geometry5ShapeIfEE = {{.*}} [ptr null, ptr null, ptr @__warpfold_empty_slot{{[^,]*}}, ptr @__warpfold_empty_slot{{[^,]*}}, ptr @__warpfold_empty_slot{{[^,]*}}]
// CHECK-DAG: @_ZTV6Shared = {{.*}} [ptr null, ptr null, ptr null, ptr null, ptr null, ptr @_ZN4Face4showEv, ptr @
// CUDA-DAG: c"pure virtual method called: geometry::Shape<float>::area(int) const\00"
// CUDA-DAG: c"pure virtual method called: geometry::Shape<float>::operator<(geometry::Shape<float> const&)\00"
// CUDA-DAG: c"pure virtual method called: geometry::Polygon::area(int) const\00"
// CUDA-DAG: c"deleted virtual method called: slot 2 of geometry::Shape<float>\00"
// CUDA-DAG: c"host-only virtual method called: slot 1 of Face\00"
// OPENMP-DAG: c"pure or deleted virtual method called: geometry::Shape<float>::area(int) const\00"
// CHECK-DAG: define linkonce {{.*}}void @__cxa_pure_virtual()
// CHECK-DAG: call void @llvm.trap()

// REMARK: remark: a call of the pure virtual method 'geometry::Shape<float>::area(int) const' prints its name and traps [WF201]
