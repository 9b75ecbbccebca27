// With -fno-rtti, the cast to void * and the smart pointers still work.
// warpfold-check: flags -fno-rtti
#include "parts/both.h"
#include "parts/check.h"
#include <memory>

struct First {
  virtual ~First() {}
};
struct Second {
  virtual ~Second() {}
};
struct Both : First, Second {};

int main() {
  bool is_whole = false;
#pragma omp target map(from : is_whole)
  {
    const std::shared_ptr<Both> both = std::make_shared<Both>();
    is_whole = dynamic_cast<void *>(hidden<Second>(both.get())) == both.get();
  }
  CHECK(is_whole, true);
  return verdict();
}
