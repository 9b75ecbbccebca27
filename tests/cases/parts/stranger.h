#pragma once
#include "both.h"
#include <new>

#pragma omp begin declare target
struct Root {
  BOTH virtual int number() const { return 1; }
};
struct Known : Root {};

// Its class is derived from `Known`.
Root *make_stranger(void *at);
#pragma omp end declare target
