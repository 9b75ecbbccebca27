#include "borrowers.h"

long total(const long *values, int count) {
  long sum = 0;
  for (int at = 0; at < count; at++)
    sum += values[at];
  return sum;
}

void publish(const long **place, const long *values) { *place = values; }

const long *second(const long *values) { return values + 1; }

void addAtomically(long *counter) {
#pragma omp atomic
  ++*counter;
}
