#include "laws.h"

#pragma omp begin declare target
int offset = 1000;
long doubled(long x) { return added(x, x); }
long Law::twice(int x) const { return 2 * of(x); }
long Law::take(Owner given) const { return Owner(static_cast<Owner &&>(given)).value; }
Law::~Law() = default;
long Shifted::of(int x) const { return x + 1; }
#pragma omp end declare target
