// The methods that the kernels of host_objects.cpp cannot see.

#include "steps.h"

#define METHODS(Name, Unused)                                                                                          \
  float Name::Shift::apply(float X, Unused) const { return X + A; }                                                    \
  float Name::Scale::apply(float X, Unused) const { return X * A; }                                                    \
  float Name::Affine::apply(float X, Unused) const { return X * A + B; }

#pragma omp begin declare target
METHODS(far_host, long)
METHODS(far_device, double)
#pragma omp end declare target
