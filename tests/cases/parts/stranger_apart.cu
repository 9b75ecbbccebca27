#include "stranger.h"

namespace {
struct Local : Root {};
} // namespace

__global__ void construct(void **rooms) { new (rooms) Known, new (rooms + 1) Local; }
void construct_elsewhere(void **rooms) { construct<<<1, 1>>>(rooms); }
