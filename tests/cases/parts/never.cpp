#pragma omp begin declare target
bool never() { return false; }
#pragma omp end declare target
