// The parts of libomptarget, libomp, the CUDA driver and libc that the host runtime uses. It includes no header, so
// that building the plugin needs none of them.

#pragma once

using u32 = __UINT32_TYPE__;
using u64 = __UINT64_TYPE__;
using i64 = __INT64_TYPE__;

// libomptarget's KernelArgsTy, which has this layout in versions 2 and 3.
struct KernelArguments {
  u32 Version, Count;
  char **Bases, **Begins;
  i64 *Sizes, *Types;
  void **Names, **Mappers;
  u64 TripCount, Flags;
  u32 Teams[3], Threads[3];
  u32 DynamicSharedBytes;
};

constexpr u64 FlagNoWait = 1;
constexpr i64 MapPointerAndObject = 0x10, MapParameter = 0x20, MapLiteral = 0x100;
constexpr i64 DefaultDevice = -1;
constexpr int OffloadDisabled = 0;

constexpr int PointerMemoryType = 2, PointerDeviceOrdinal = 9;
constexpr u32 MemoryTypeHost = 1;
constexpr int DeviceMultiprocessors = 16;
constexpr u32 ScheduleMask = 7, ScheduleAutomatic = 0, ScheduleBlocking = 4, ContextMapsHost = 8;

constexpr int OpenLazily = 1, OpenOnlyIfLoaded = 4, MonotonicClock = 1;

struct TimeSpec {
  i64 Seconds, Nanoseconds;
};

extern "C" {
int __tgt_target_kernel(void *Location, i64 Device, int Teams, int Threads, void *Region, KernelArguments *);
void __tgt_target_data_begin_mapper(void *Location, i64 Device, int Count, void *, void *, void *, void *, void *,
                                    void *);
void *llvm_omp_target_alloc_host(u64 Bytes, int Device);
void llvm_omp_target_free_host(void *, int Device);
int omp_target_is_present(const void *, int Device);
int omp_get_default_device();
int omp_get_num_devices();
int omp_get_max_teams();
int omp_get_teams_thread_limit();
int __kmpc_get_target_offload();

char *getenv(const char *);
int sched_yield();
int clock_gettime(int, TimeSpec *);
// Weak, since older C libraries keep these in libdl, which the user's link line need not name.
[[gnu::weak]] void *dlopen(const char *, int);
[[gnu::weak]] void *dlsym(void *, const char *);
}
