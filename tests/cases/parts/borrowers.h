#pragma once

#pragma omp begin declare target
long total(const long *values, int count);
void publish(const long **place, const long *values);
const long *second(const long *values);
void addAtomically(long *counter);
#pragma omp end declare target
