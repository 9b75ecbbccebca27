// The parts of libomptarget, libomp, the CUDA driver and libc that the host runtime uses. It includes none of their
// headers, so that building the plugin does not need those.

#pragma once

#include "../contract/contract.h"

#define INLINE [[gnu::always_inline]] inline

using u8 = __UINT8_TYPE__;
using u16 = __UINT16_TYPE__;
using u32 = __UINT32_TYPE__;
using u64 = __UINT64_TYPE__;
using i64 = __INT64_TYPE__;

// libomptarget's KernelArgsTy, which has this layout from OLDEST_KERNEL_ARGS to NEWEST_KERNEL_ARGS.
struct KernelArguments {
  u32 Version, Count;
  char **Bases, **Begins;
  i64 *Sizes, *Types;
  void **Names, **Mappers;
  u64 TripCount, Flags;
  u32 Teams[3], Threads[3];
  u32 DynamicSharedBytes;
};
static_assert(__builtin_offsetof(KernelArguments, Version) == contract::KERNEL_ARGS_VERSION);
static_assert(__builtin_offsetof(KernelArguments, Count) == contract::KERNEL_ARGS_COUNT);
static_assert(__builtin_offsetof(KernelArguments, Bases) == contract::KERNEL_ARGS_BASES);
static_assert(__builtin_offsetof(KernelArguments, Begins) == contract::KERNEL_ARGS_BEGINS);
static_assert(__builtin_offsetof(KernelArguments, Sizes) == contract::KERNEL_ARGS_SIZES);
static_assert(__builtin_offsetof(KernelArguments, Types) == contract::KERNEL_ARGS_MAP_TYPES);
static_assert(__builtin_offsetof(KernelArguments, TripCount) == contract::KERNEL_ARGS_TRIP_COUNT);
static_assert(__builtin_offsetof(KernelArguments, Flags) == contract::KERNEL_ARGS_FLAGS);
static_assert(__builtin_offsetof(KernelArguments, Teams) == contract::KERNEL_ARGS_TEAMS);
static_assert(__builtin_offsetof(KernelArguments, Threads) == contract::KERNEL_ARGS_THREADS);
static_assert(__builtin_offsetof(KernelArguments, DynamicSharedBytes) == contract::KERNEL_ARGS_DYNAMIC_SHARED);
static_assert(sizeof(KernelArguments) == contract::KERNEL_ARGS_BYTES);

constexpr int OffloadDisabled = 0;
// The runtime serves this many devices.
constexpr int MostDevices = 64;

constexpr int PointerMemoryType = 2, PointerIsManaged = 8, PointerDeviceOrdinal = 9;
constexpr u32 MemoryTypeHost = 1, MemoryTypeDevice = 2;
constexpr int DeviceMultiprocessors = 16, DeviceMajor = 75, DeviceMinor = 76;

// The name under which libomptarget opens the driver.
constexpr const char *DriverName = "libcuda.so";
constexpr int OpenLazily = 1, OpenOnlyIfLoaded = 4;

constexpr u32 LoadedSegment = 1, NoteSegment = 4;

// Elf64_Phdr and the start of dl_phdr_info.
struct Segment {
  u32 Type, Flags;
  u64 Offset, Address, PhysicalAddress, FileBytes, Bytes, Alignment;
};
struct LoadedObject {
  u64 Base;
  const char *Name;
  const Segment *Segments;
  u16 Count;
  u64 Loads, Unloads;
};

extern "C" {
[[gnu::weak]] void __tgt_rtl_init();
[[gnu::weak]] void __tgt_rtl_deinit();
void *llvm_omp_target_alloc_host(u64 Bytes, int Device);
void llvm_omp_target_free_host(void *, int Device);
void *omp_target_alloc(u64 Bytes, int Device);
int omp_target_memcpy(void *To, const void *From, u64 Bytes, u64 ToOffset, u64 FromOffset, int ToDevice,
                      int FromDevice);
void __tgt_target_data_begin_mapper(void *Location, i64 Device, int Count, char **Bases, char **Begins, i64 *Sizes,
                                    i64 *Types, void **Names, void **Mappers);
void __tgt_target_data_update_mapper(void *Location, i64 Device, int Count, char **Bases, char **Begins, i64 *Sizes,
                                     i64 *Types, void **Names, void **Mappers);
int omp_target_is_present(const void *, int Device);
void *omp_get_mapped_ptr(const void *, int Device);
int omp_get_default_device();
int omp_get_initial_device();
int omp_get_num_devices();
int omp_get_max_teams();
int omp_get_teams_thread_limit();
int __kmpc_get_target_offload();

void *calloc(u64 Count, u64 Bytes);
void *realloc(void *, u64 Bytes);
void free(void *);
void *memmem(const void *Text, u64 TextBytes, const void *Part, u64 PartBytes);
using Comparison = int(const void *, const void *);
void *tsearch(const void *Key, void **Root, Comparison *);
void *tfind(const void *Key, void *const *Root, Comparison *);
void *tdelete(const void *Key, void **Root, Comparison *);
int dprintf(int File, const char *Format, ...);
char *getenv(const char *);
int strcasecmp(const char *, const char *);
int sched_yield();
int dl_iterate_phdr(int (*)(LoadedObject *, u64, void *), void *);
// Weak, since older C libraries keep these in libdl, which the user's link line need not name.
[[gnu::weak]] void *dlopen(const char *, int);
[[gnu::weak]] void *dlsym(void *, const char *);
[[gnu::weak]] int dladdr(const void *, void *(*Information)[4]);
}

// Replaces the number that stands for the default device, and says whether constructs can run on that device.
INLINE static bool resolveDevice(i64 &Number) {
  if (Number == contract::DEFAULT_DEVICE)
    Number = omp_get_default_device();
  // libomp searches for a symbol each time that it counts the devices.
  static int Known;
  if (Number >= __atomic_load_n(&Known, __ATOMIC_RELAXED) && __kmpc_get_target_offload() != OffloadDisabled)
    __atomic_store_n(&Known, omp_get_num_devices(), __ATOMIC_RELAXED);
  return Number >= 0 && Number < __atomic_load_n(&Known, __ATOMIC_RELAXED);
}

INLINE void *openDriver(int How) { return dlopen && dlsym ? dlopen(DriverName, OpenLazily | How) : nullptr; }

template <class F> INLINE bool bind(F *&Function, void *Library, const char *Name) {
  return (Function = reinterpret_cast<F *>(dlsym(Library, Name)));
}

// Clang's linker wrapper registers a program's or a library's device images in a constructor of priority 1 before
// LLVM 19, and of 101 since. That activates the devices.
#define BEFORE_REGISTRATION [[gnu::constructor(__clang_major__ < 19 ? 0 : 100)]]
#define AFTER_REGISTRATION [[gnu::constructor(102)]]
