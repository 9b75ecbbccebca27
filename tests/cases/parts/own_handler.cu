#include <cstdio>

extern "C" __device__ void __cxa_pure_virtual() {
  printf("the program's own handler ran\n");
  __trap();
}
