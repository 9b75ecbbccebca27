#include "by_value_regions.h"
#include <new>

#pragma omp begin declare target
namespace {
struct Tripler : Counter {
  int count(Tally tally, int n) override { COUNT_IN_PARALLEL(3) }
};
} // namespace
int count_elsewhere(Tally tally, int n){COUNT_IN_PARALLEL(2)} Counter *counter_elsewhere(void *place) {
  return new (place) Tripler;
}
#pragma omp end declare target
