// Raises the device's stack limit for a kernel whose stack the driver cannot work out.

#include "offload.h"

namespace {

constexpr int StackLimit = 0;
// CUDA's default, which is left for what the kernel calls.
constexpr u64 OtherBytes = 1024;

// The most that each device has been asked for.
u64 Asked[MostDevices];
bool IsBusy;

void raiseLimit(int Number, u64 Bytes) {
  int (*PointerAttribute)(void *, int, void *), (*GetLimit)(u64 *, int), (*SetLimit)(int, u64);
  void *Library = openDriver(OpenOnlyIfLoaded);
  if (!Library || !bind(PointerAttribute, Library, "cuPointerGetAttribute") ||
      !bind(GetLimit, Library, "cuCtxGetLimit") || !bind(SetLimit, Library, "cuCtxSetLimit"))
    return;
  // This makes the device's context current, as the launch would, and shows whether the device is NVIDIA's.
  void *Pinned = llvm_omp_target_alloc_host(1, Number);
  while (__atomic_test_and_set(&IsBusy, __ATOMIC_ACQUIRE))
    sched_yield();
  u32 Type;
  u64 Limit;
  if (Pinned && !PointerAttribute(&Type, PointerMemoryType, Pinned) && !GetLimit(&Limit, StackLimit) && Limit < Bytes &&
      SetLimit(StackLimit, Bytes))
    dprintf(2, "warpfold: the device cannot give each thread %lu bytes of stack\n", Bytes);
  if (Asked[Number] < Bytes)
    __atomic_store_n(&Asked[Number], Bytes, __ATOMIC_RELEASE);
  __atomic_clear(&IsBusy, __ATOMIC_RELEASE);
  if (Pinned)
    llvm_omp_target_free_host(Pinned, Number);
}

} // namespace

extern "C" void __warpfold_reserve_stack_v1(i64 Number, u64 Bytes) {
  // Raising the limit waits for the device, so a length that creeps up should seldom do it.
  Bytes = (Bytes + 2 * OtherBytes - 1) & -OtherBytes;
  if (resolveDevice(Number) && Number < MostDevices && __atomic_load_n(&Asked[Number], __ATOMIC_ACQUIRE) < Bytes)
    raiseLimit(Number, Bytes);
}
