#include "steps_elsewhere.h"
#pragma omp declare target(make_elsewhere)
