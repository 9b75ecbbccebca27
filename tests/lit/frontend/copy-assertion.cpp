// Up to clang 18, a GPU reduction asserts that its class has a trivial copy or the attribute trivial_abi. A release
// build cannot show that, so this looks for the attribute in the tree that code generation gets.
// UNSUPPORTED: llvm19+
// RUN: %omp_ir %wf -Xclang -add-plugin -Xclang warpfold -fsyntax-only -Xclang -ast-dump -Xclang -ast-dump-filter=Owner %s \
// RUN:   | FileCheck %s
// CHECK: struct Owner definition
// CHECK: TrivialABIAttr {{.*}} Implicit

// The class is still passed by address.
// RUN: %omp_ir %wf -O0 -mllvm -warpfold-by-address=false %s | FileCheck %s --check-prefix=ABI
// RUN: %omp_ir -O0 %s | FileCheck %s --check-prefix=ABI
// ABI: declare {{.*}} @_Z4keep5Owner(ptr

struct Owner {
  long value = 0;
  Owner() = default;
  Owner(const Owner &other) : value(other.value) {}
  Owner &operator=(const Owner &other) { return value = other.value, *this; }
};
#pragma omp declare reduction(+ : Owner : omp_out.value += omp_in.value)
void keep(Owner);

void sum(Owner &total) {
#pragma omp target parallel reduction(+ : total)
  keep(total);
}
