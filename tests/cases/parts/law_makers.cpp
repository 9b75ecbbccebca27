#include "laws.h"

#pragma omp begin declare target
long added(long a, long b) { return a + b; }

namespace {
struct Private : Law {
  long of(int x) const override { return 3 * x; }
};
} // namespace
#pragma omp end declare target

template <class Class> static Law *mapped() {
  Class *object = new Class;
#pragma omp target enter data map(to : object[0 : 1])
  return object;
}

Law *mapped_shifted() { return mapped<Shifted>(); }
Law *mapped_inline() { return mapped<Inline>(); }
Law *mapped_private() { return mapped<Private>(); }
