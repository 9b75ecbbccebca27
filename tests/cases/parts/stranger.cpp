#include "stranger.h"

#pragma omp begin declare target
struct Stranger : Known {};

Root *make_stranger(void *at) { return new (at) Stranger; }
#pragma omp end declare target
