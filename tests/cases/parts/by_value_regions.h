// A callee whose parallel region uses its parameter.
#pragma once

#pragma omp begin declare target
struct Tally {
  int *total, count = 0, *at = &count;
  explicit Tally(int *total) : total(total) {}
  Tally(const Tally &other) : total(other.total), count(other.count) {}
  ~Tally() { *total += count; }
};
struct Counter {
  virtual int count(Tally tally, int n);
};
int count_elsewhere(Tally tally, int n);
Counter *counter_elsewhere(void *place);
#pragma omp end declare target

#define COUNT_IN_PARALLEL(step)                                                                                        \
  _Pragma("omp parallel for") for (int i = 0; i < n; i++) { _Pragma("omp atomic") tally.count += step; }               \
  return *tally.at;
