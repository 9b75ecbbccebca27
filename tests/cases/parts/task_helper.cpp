// A function that its callers' files cannot see into.
#pragma omp declare target
long inOtherFile(long value) { return value; }
#pragma omp end declare target
