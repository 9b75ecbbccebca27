// The host runtime: stands in for __tgt_target_kernel at constructs that reduce.
//
// It changes only what it hands to libomptarget, so it works with any kernel, built with the plugin or not. On a
// device that is not NVIDIA's, or whenever a condition below fails, the launch goes through as clang wrote it.
//
// The plugin links this file into each host module. The linker keeps one copy of the entry point, and with it that
// copy's state, for each program or shared library. Change the name's version when the parameters change.

#include "offload.h"
#include "shape.h"

namespace {

#define INLINE [[gnu::always_inline]] inline

constexpr int MostDevices = 64;
// One slot for each launch in flight. SlotBytes mirrors SLOT_BYTES in src/launch/staging.rs.
constexpr u32 Slots = 64, SlotBytes = 256;

struct Driver {
  int (*PointerAttribute)(void *, int, void *);
  int (*DeviceGet)(int *, int);
  int (*DeviceAttribute)(int *, int, int);
  int (*GetFlags)(int, u32 *, int *);
  int (*SetFlags)(int, u32);
};

enum State : u32 { Unknown, Probing, Usable, Foreign };

struct Device {
  u32 State;
  bool ShapeInEnvironment;
  Driver Cuda;
  int Handle, Multiprocessors;
  char *Pinned;
  u64 BusySlots;
} Devices[MostDevices];

template <class F> INLINE bool bind(F *&Function, void *Library, const char *Name) {
  return (Function = reinterpret_cast<F *>(dlsym(Library, Name)));
}

INLINE bool probe(Device &D, int Number) {
  void *Library = dlopen && dlsym ? dlopen("libcuda.so", OpenLazily | OpenOnlyIfLoaded) : nullptr;
  Driver &Cuda = D.Cuda;
  if (!Library || !bind(Cuda.PointerAttribute, Library, "cuPointerGetAttribute") ||
      !bind(Cuda.DeviceGet, Library, "cuDeviceGet") || !bind(Cuda.DeviceAttribute, Library, "cuDeviceGetAttribute") ||
      !bind(Cuda.GetFlags, Library, "cuDevicePrimaryCtxGetState") ||
      !bind(Cuda.SetFlags, Library, "cuDevicePrimaryCtxSetFlags_v2"))
    return false;
  D.Pinned = static_cast<char *>(llvm_omp_target_alloc_host(Slots * SlotBytes, Number));
  if (!D.Pinned)
    return false;

  // OpenMP's device numbers are not CUDA's. The driver knows which of its devices, if any, the allocation is for.
  u32 Type;
  int Ordinal;
  if (Cuda.PointerAttribute(&Type, PointerMemoryType, D.Pinned) || Type != MemoryTypeHost ||
      Cuda.PointerAttribute(&Ordinal, PointerDeviceOrdinal, D.Pinned) || Cuda.DeviceGet(&D.Handle, Ordinal) ||
      Cuda.DeviceAttribute(&D.Multiprocessors, DeviceMultiprocessors, D.Handle)) {
    llvm_omp_target_free_host(D.Pinned, Number);
    return false;
  }
  D.ShapeInEnvironment = getenv("OMP_NUM_TEAMS") || getenv("OMP_TEAMS_THREAD_LIMIT") || getenv("OMP_TEAM_LIMIT") ||
                         getenv("LIBOMPTARGET_MIN_THREADS_FOR_LOW_TRIP_COUNT") ||
                         getenv("LIBOMPTARGET_REUSE_BLOCKS_FOR_HIGH_TRIP_COUNT");
  return true;
}

// Threads that arrive during the probe wait for it, so that every launch of a loop gets the same shape.
INLINE Device *findDevice(i64 Number) {
  if (Number < 0 || Number >= MostDevices || Number >= omp_get_num_devices() ||
      __kmpc_get_target_offload() == OffloadDisabled)
    return nullptr;
  Device &D = Devices[Number];
  u32 Seen = __atomic_load_n(&D.State, __ATOMIC_ACQUIRE);
  if (Seen == Unknown &&
      __atomic_compare_exchange_n(&D.State, &Seen, Probing, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
    __atomic_store_n(&D.State, Seen = probe(D, Number) ? Usable : Foreign, __ATOMIC_RELEASE);
  for (; Seen == Probing; Seen = __atomic_load_n(&D.State, __ATOMIC_ACQUIRE))
    sched_yield();
  return Seen == Usable ? &D : nullptr;
}

// A slot of pinned memory for one launch. It is empty if all are taken.
class Slot {
  Device &D;
  u64 Bit = 0;
  u32 Used = 0;

public:
  INLINE Slot(Device &D, bool Wanted) : D(D) {
    for (u64 Busy = 0; Wanted && !Bit && ~Busy;) {
      const u64 Free = ~Busy & (Busy + 1);
      Busy = __atomic_fetch_or(&D.BusySlots, Free, __ATOMIC_ACQUIRE);
      Bit = Free & ~Busy;
    }
  }
  INLINE ~Slot() {
    if (Bit)
      __atomic_fetch_and(&D.BusySlots, ~Bit, __ATOMIC_RELEASE);
  }

  INLINE char *take(u64 Bytes) {
    // A type's alignment divides its size.
    const u64 Alignment = Bytes & -Bytes, Start = (Used + Alignment - 1) & -Alignment;
    if (!Bit || !Bytes || Bytes > SlotBytes || Start + Bytes > SlotBytes)
      return nullptr;
    Used = Start + Bytes;
    return D.Pinned + __builtin_ctzll(Bit) * SlotBytes + Start;
  }
};

// libomptarget makes the host sleep while it waits for a kernel, and waking up takes longer than a short kernel runs.
// While this object lives, the driver polls instead, as it does by default in a CUDA program. Whoever finds the context
// set to sleep also sets it back, so launches that overlap need no lock.
class Polling {
  // A region that last ran for longer than this gains too little to pay for a busy core.
  static constexpr i64 LongestNanoseconds = 5'000'000;
  static constexpr u32 Remembered = 127;

  Device &D;
  void *Region;
  i64 Start = 0;
  u32 Restore = 0;

  INLINE static i64 now() {
    TimeSpec Time;
    clock_gettime(MonotonicClock, &Time);
    return Time.Seconds * 1'000'000'000 + Time.Nanoseconds;
  }
  // Holds the region if its last launch was long.
  INLINE void **record() const {
    static void *LongRegions[Remembered];
    return &LongRegions[u64(Region) % Remembered];
  }

public:
  INLINE Polling(Device &D, void *Region, bool Wanted) : D(D), Region(Wanted ? Region : nullptr) {
    if (!Wanted)
      return;
    Start = now();
    u32 Flags;
    int Active;
    if (__atomic_load_n(record(), __ATOMIC_RELAXED) == Region || D.Cuda.GetFlags(D.Handle, &Flags, &Active) ||
        (Flags & ScheduleMask) != ScheduleBlocking)
      return;
    // This flag is always on, and is not among those that may be set.
    Flags &= ~ContextMapsHost;
    if (!D.Cuda.SetFlags(D.Handle, (Flags & ~ScheduleMask) | ScheduleAutomatic))
      Restore = Flags;
  }
  INLINE ~Polling() {
    if (Restore)
      D.Cuda.SetFlags(D.Handle, Restore);
    if (!Region)
      return;
    if (now() - Start > LongestNanoseconds)
      __atomic_store_n(record(), Region, __ATOMIC_RELAXED);
    else if (__atomic_load_n(record(), __ATOMIC_RELAXED) == Region)
      __atomic_store_n(record(), nullptr, __ATOMIC_RELAXED);
  }
};

// Whether another entry of the construct points into entry I, or may do so through a mapper. Such an entry must find
// the variable in the device data environment.
INLINE bool isReferredTo(const KernelArguments &A, u32 I) {
  const u64 Begin = u64(A.Begins[I]), Size = A.Sizes[I];
  for (u32 J = 0; J < A.Count; J++) {
    if (A.Mappers && A.Mappers[J])
      return true;
    // A lambda's captured references are marked as literals too.
    if (J == I || (A.Types[J] & (MapLiteral | MapPointerAndObject)) == MapLiteral)
      continue;
    const u64 Other = u64(A.Begins[J]);
    if (u64(A.Bases[J]) - Begin < Size || Other - Begin < Size || Begin - Other < u64(A.Sizes[J]))
      return true;
  }
  return false;
}

} // namespace

// Bit I of `Staged` says that entry I is a reduction variable, mapped `tofrom`, which the kernel touches only to fold
// the result into it. `Kind` is Loop::Other where the shape is to stay.
extern "C" [[gnu::noinline]] int __warpfold_launch_v1(void *Location, i64 Number, int Teams, int Threads, void *Region,
                                                      KernelArguments *Given, u64 Staged, Loop Kind, u32 Work,
                                                      u32 MayPoll) {
  if (Number == DefaultDevice)
    Number = omp_get_default_device();
  Device *D = Given->Version == 2 || Given->Version == 3 ? findDevice(Number) : nullptr;
  if (!D)
    return __tgt_target_kernel(Location, Number, Teams, Threads, Region, Given);

  KernelArguments A = *Given;
  if (Kind != Loop::Other && !Teams && !Threads && A.TripCount && !D->ShapeInEnvironment && omp_get_max_teams() <= 0 &&
      omp_get_teams_thread_limit() <= 0) {
    A.Teams[0] = Teams = chooseTeams(Kind, A.TripCount, Work, D->Multiprocessors);
    A.Threads[0] = Threads = chooseThreads(Kind, A.TripCount, Teams);
  }

  // A `nowait` launch returns before its kernel ends.
  if (A.Flags & FlagNoWait)
    Staged = MayPoll = 0;
  const Polling Wait(*D, Region, MayPoll);
  Slot Memory(*D, Staged);
  if (Staged) {
    // libomptarget enters `declare target` variables in its table at an image's first construct. This is one.
    __tgt_target_data_begin_mapper(Location, Number, 0, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    A.Bases = static_cast<char **>(__builtin_alloca(A.Count * sizeof(char *)));
    A.Types = static_cast<i64 *>(__builtin_alloca(A.Count * sizeof(i64)));
    __builtin_memcpy(A.Bases, Given->Bases, A.Count * sizeof(char *));
    __builtin_memcpy(A.Types, Given->Types, A.Count * sizeof(i64));
  }
  for (u64 Left = Staged; Left; Left &= Left - 1) {
    const u32 I = __builtin_ctzll(Left);
    if (A.Bases[I] != A.Begins[I] || isReferredTo(*Given, I) || omp_target_is_present(A.Begins[I], Number))
      continue;
    if (char *Copy = Memory.take(A.Sizes[I])) {
      __builtin_memcpy(Copy, A.Begins[I], A.Sizes[I]);
      A.Bases[I] = Copy;
      A.Types[I] = MapParameter | MapLiteral;
    }
  }

  const int Failed = __tgt_target_kernel(Location, Number, Teams, Threads, Region, &A);

  for (u64 Left = Failed ? 0 : Staged; Left; Left &= Left - 1)
    if (const u32 I = __builtin_ctzll(Left); A.Bases[I] != Given->Bases[I])
      __builtin_memcpy(A.Begins[I], A.Bases[I], A.Sizes[I]);
  return Failed;
}
