// An interface whose only implementation is in worker.cpp.
#pragma once

#pragma omp begin declare target
struct Weight {
  long value;
  Weight(long value) : value(value) {}
};

struct Worker {
  virtual int place() const = 0;
  virtual long sum(int n, const Weight &weight) const = 0;
};
#pragma omp end declare target

// Gives an address on the device.
Worker *makeWorker();
