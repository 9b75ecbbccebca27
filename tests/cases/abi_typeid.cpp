// Device code has no type information, so comparing types stops the program rather than guessing.
// warpfold-check: expect-failure
// warpfold-check: expect-output "typeid is not available in device code"
#include <cstdio>
#include <typeinfo>

struct Base {
  virtual ~Base() {}
};
struct Derived : Base {};

int main() {
  bool same = false;
#pragma omp target map(from : same)
  {
    Derived derived;
    const Base &base = derived;
    same = typeid(base) == typeid(Base);
  }
  std::printf("FAIL the comparison returned %d\n", same);
}
