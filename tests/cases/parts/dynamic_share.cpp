#include <omp.h>

#pragma omp declare target
int throughSharedMemory(int value) {
#ifdef __NVPTX__
  volatile int &own = static_cast<int *>(llvm_omp_target_dynamic_shared_alloc())[__nvvm_read_ptx_sreg_tid_x()];
  own = value;
  value = own;
#endif
  return value;
}
#pragma omp end declare target
