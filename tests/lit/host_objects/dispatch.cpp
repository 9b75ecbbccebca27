// A call tests for the side that builds its classes, and looks up only what is left.
// RUN: %omp_ir %wf -O2 -gline-tables-only -Rpass=warpfold-virtual %s 2>%t.remarks | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
// RUN: %omp_ir %wf -O2 -Xclang -mllvm -Xclang -warpfold-host-objects=false %s | not grep 'counterpart\|directory\|optional'

#pragma omp begin declare target
struct Law {
  virtual long of(int x) const = 0;
};
struct OnHost : Law {
  // REMARK-DAG: dispatch.cpp:[[#@LINE+1]]:{{.*}} objects of 'OnHost' that the host has built [WF208]
  long of(int x) const override { return 37 * x; }
};
struct Shape {
  virtual float area() const = 0;
};
struct OnDevice : Shape {
  float area() const override { return 5; }
};

// CHECK-LABEL: define {{.*}} @hosts(
// CHECK: load i64, {{.*}}@__warpfold_counterpart_1_11__ZTV6OnHost
// CHECK-DAG: mul nsw i32 %{{.*}}, 37
// CHECK-DAG: @__warpfold_directory_v1
// REMARK-DAG: dispatch.cpp:[[#@LINE+1]]:{{.*}} tests for 'OnHost::of(int) const', and
extern "C" long hosts(const Law *law, int x) { return law->of(x); }

// CHECK-LABEL: define {{.*}} @devices(
// CHECK-NOT: __warpfold_counterpart
// CHECK: icmp eq {{.*}}@_ZTV8OnDevice,
// CHECK-NOT: __warpfold_counterpart
extern "C" float devices(const Shape *shape) { return shape->area(); }

static float through(const Shape &shape, float (*adjust)(float)) { return adjust(shape.area()); }

// CHECK-LABEL: define {{.*}} @known(
// CHECK-NOT: {{directory|on_device}}
// CHECK: ret float 6.0
extern "C" float known() {
  return through(OnDevice(), [](float area) { return area + 1; });
}

extern "C" Shape *escapes() { return new OnDevice; }
#pragma omp end declare target

Law *make() { return new OnHost; }
