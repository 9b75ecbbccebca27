#include <omp.h>

#pragma omp declare target
int isFinalElsewhere() { return omp_in_final(); }
#pragma omp end declare target
