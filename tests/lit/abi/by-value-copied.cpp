// A copy constructor alone shows that a class is not trivial, wherever the class is declared.
// RUN: %omp_ir %wf -O0 -Rpass=warpfold-abi -Rpass-missed=warpfold %s 2>&1 >/dev/null | FileCheck %s --implicit-check-not=remark:

#pragma omp begin declare target
namespace {
struct Anchored {
  Anchored *self = this;
  Anchored() = default;
  Anchored(const Anchored &) {}
};
bool is_anchored(Anchored object) { return object.self == &object; }
} // namespace

bool check(bool (*indirect)(void *)) {
  Anchored object;
  // CHECK: .cpp:[[@LINE+1]]:{{.*}} remark: {{.*}} is passed by address, not as bytes [WF260]
  const bool direct = is_anchored(object);
  // CHECK: .cpp:[[@LINE+1]]:{{.*}} remark: {{.*}} is passed as bytes if the callee's file was built without the plugin [WF261]
  return direct && reinterpret_cast<bool (*)(Anchored)>(indirect)(object);
}
#pragma omp end declare target
