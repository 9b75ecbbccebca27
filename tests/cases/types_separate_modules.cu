// Without -fgpu-rdc each file has its own copy of a type. An object from another file's kernel is still recognised.
// warpfold-check: source parts/stranger_apart.cu
#include "parts/check.h"
#include "parts/stranger.h"
#include <typeinfo>

namespace {
struct Local : Root {};
} // namespace

__device__ const std::type_info *wanted = &typeid(Known);

void construct_elsewhere(void **rooms);

__global__ void identify(void **rooms, int *out) {
  Root *known = reinterpret_cast<Root *>(rooms), *local = reinterpret_cast<Root *>(rooms + 1);
  *out = dynamic_cast<Known *>(known) == known && typeid(*known) == *wanted && !dynamic_cast<Known *>(local) &&
         !dynamic_cast<Local *>(local) && typeid(*local) != typeid(Local);
}

int main() {
  void **rooms;
  int *out, is_right = 0;
  cudaMalloc(&rooms, 2 * sizeof *rooms), cudaMalloc(&out, sizeof *out);
  construct_elsewhere(rooms);
  identify<<<1, 1>>>(rooms, out);
  cudaMemcpy(&is_right, out, sizeof is_right, cudaMemcpyDeviceToHost);
  CHECK(is_right, 1);
  return verdict();
}
