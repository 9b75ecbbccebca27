// A file that was built without the plugin has no types in its vtables, so a cast of its object stops the program.
// warpfold-check: stock-source parts/stranger.cpp
// warpfold-check: expect-failure
// warpfold-check: expect-output "met an object with no type information"
#include "parts/stranger.h"
#include <cstdio>

int main() {
  bool is_known = false;
#pragma omp target map(from : is_known)
  {
    void *room;
    is_known = dynamic_cast<Known *>(make_stranger(&room));
  }
  std::printf("FAIL the cast gave %d\n", is_known);
}
