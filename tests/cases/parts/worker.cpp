#include "worker.h"
#include <new>
#include <omp.h>

namespace {
struct Summer : Worker {
  int place() const override { return 1000 * omp_get_num_threads() + omp_get_thread_num(); }
  long sum(int n, const Weight &weight) const override {
    const Weight &own = Weight(n);
    long total = 0;
#pragma omp parallel for reduction(+ : total) num_threads(40)
    for (int i = 0; i < n; i++)
      total += weight.value * own.value;
    return total;
  }
};
} // namespace

Worker *makeWorker() {
  void *place = omp_target_alloc(sizeof(Summer), omp_get_default_device());
#pragma omp target is_device_ptr(place)
  new (place) Summer;
  return static_cast<Worker *>(place);
}
