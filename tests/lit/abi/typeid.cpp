// Without -fplugin, typeid of an object works. That of a type is an error, or in the library a trap.
// From clang 22 on, -fpass-plugin loads the front-end part too.
// UNSUPPORTED: llvm22+
// RUN: %omp_ir -O0 -DOBJECTS %s > %t.ll
// RUN: %opt -passes=warpfold-abi -S < %t.ll > %t.once.ll
// RUN: FileCheck %s --check-prefix=OBJECTS < %t.once.ll
// RUN: %opt -passes=warpfold-abi,warpfold-abi -S < %t.ll | diff - %t.once.ll
// RUN: %opt -passes=warpfold-abi -warpfold-repair-typeid=false -S < %t.ll | not grep __warpfold_type
// RUN: not %omp_ir -fpass-plugin=%plugin -O2 -DTYPE %s 2>&1 | FileCheck %s --check-prefix=TYPE
// RUN: %omp_ir -fpass-plugin=%plugin -O2 -DLIBRARY -Rpass=warpfold-abi %s 2>&1 | FileCheck %s --check-prefix=LIBRARY
// RUN: %omp_ir -fpass-plugin=%plugin -O2 -DUNUSED %s | not grep __warpfold_stop
#include <typeindex>

struct Base {
  virtual void method() {}
};

int main() {
  bool same;
  Base *other = nullptr;
#pragma omp target map(from : same) is_device_ptr(other)
  {
    Base own, &base = own;
#if defined(OBJECTS)
    // OBJECTS: @_ZTV4Base = {{.*}} [ptr null, ptr @__warpfold_type_v1_4Base, ptr @_ZN4Base6methodEv]
    // OBJECTS: @__warpfold_type_v1_4Base = internal constant {{.*}} i64 -1, ptr null }
    // OBJECTS-COUNT-2: call ptr @__warpfold_known_type(
    same = typeid(base) == typeid(*other);
#elif defined(TYPE)
    // TYPE: error: {{.*}}needs -fplugin{{.*}} [WF271]
    same = typeid(*other) == typeid(Base);
#elif defined(LIBRARY)
    // LIBRARY: prints and traps [WF256]
    // LIBRARY: call void @__warpfold_stop(
    same = std::type_index(typeid(*other)) == typeid(Base);
#elif defined(UNUSED)
    same = (typeid(Base).name(), true);
#endif
  }
  return same;
}
