// The host runtime: adjusts the arguments of __tgt_target_kernel.
//
// The call itself stays at the construct, because profilers know a construct by that call's address. Only what is
// handed to libomptarget changes, so this works with any kernel, built with the plugin or not. On a device that is not
// NVIDIA's, or whenever a condition below fails, the launch goes through as clang wrote it.
//
// The plugin links this file into each host module. The linker keeps one copy of each entry point for each program or
// shared library. All state belongs to the first entry point, since the two may come from different files. Change the
// names' version when the parameters or `Launch` change.

#include "kept_copies.h"
#include "offload.h"
#include "shape.h"

namespace {

// One slot for each launch in flight.
constexpr u32 Slots = 64, SlotBytes = contract::STAGING_SLOT_BYTES;
constexpr u32 RememberedObjects = 31;
constexpr u64 DeviceAlignment = 256;

struct {
  int (*PointerAttribute)(void *, int, void *);
  int (*PointerAttributes)(u32, const int *, void *const *, void *);
  int (*DeviceGet)(int *, int);
  int (*DeviceAttribute)(int *, int, int);
  bool IsBound;
} Cuda;

enum State : u32 { Unknown, Probing, Usable, Foreign };

struct Device {
  u32 State;
  bool ShapeInEnvironment;
  int Multiprocessors;
  char *Pinned;
  u64 BusySlots;
  KeptCopies *Kept;
  // Programs and libraries whose `declare target` variables libomptarget is known to have entered in its table.
  u64 Entered[RememberedObjects];
} Devices[MostDevices];

// Not left to the first launch: these calls wait for a dlopen in another thread, whose constructors may wait for it.
AFTER_REGISTRATION void bindDriver() {
  void *Library = openDriver(OpenOnlyIfLoaded);
  Cuda.IsBound = Library && bind(Cuda.PointerAttribute, Library, "cuPointerGetAttribute") &&
                 bind(Cuda.PointerAttributes, Library, "cuPointerGetAttributes") &&
                 bind(Cuda.DeviceGet, Library, "cuDeviceGet") &&
                 bind(Cuda.DeviceAttribute, Library, "cuDeviceGetAttribute");
}

INLINE bool probe(Device &D, int Number) {
  D.Pinned = static_cast<char *>(llvm_omp_target_alloc_host(Slots * SlotBytes, Number));
  if (!D.Pinned)
    return false;

  // OpenMP's device numbers are not CUDA's. The driver knows which of its devices, if any, the allocation is for.
  u32 Type;
  int Ordinal, Handle;
  if (Cuda.PointerAttribute(&Type, PointerMemoryType, D.Pinned) || Type != MemoryTypeHost ||
      Cuda.PointerAttribute(&Ordinal, PointerDeviceOrdinal, D.Pinned) || Cuda.DeviceGet(&Handle, Ordinal) ||
      Cuda.DeviceAttribute(&D.Multiprocessors, DeviceMultiprocessors, Handle)) {
    llvm_omp_target_free_host(D.Pinned, Number);
    return false;
  }
  D.Kept = static_cast<KeptCopies *>(calloc(1, sizeof *D.Kept));
  D.ShapeInEnvironment = getenv("OMP_NUM_TEAMS") || getenv("OMP_TEAMS_THREAD_LIMIT") || getenv("OMP_TEAM_LIMIT") ||
                         getenv("LIBOMPTARGET_MIN_THREADS_FOR_LOW_TRIP_COUNT") ||
                         getenv("LIBOMPTARGET_REUSE_BLOCKS_FOR_HIGH_TRIP_COUNT");
  return true;
}

// Threads that arrive during the probe wait for it, so that every launch of a loop gets the same shape.
INLINE Device *findDevice(i64 Number) {
  if (!Cuda.IsBound || Number < 0 || Number >= MostDevices)
    return nullptr;
  Device &D = Devices[Number];
  u32 Seen = __atomic_load_n(&D.State, __ATOMIC_ACQUIRE);
  // libomp searches for a symbol each time that it counts the devices.
  if (Seen == Unknown && (Number >= omp_get_num_devices() || __kmpc_get_target_offload() == OffloadDisabled))
    return nullptr;
  if (Seen == Unknown &&
      __atomic_compare_exchange_n(&D.State, &Seen, Probing, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
    __atomic_store_n(&D.State, Seen = probe(D, Number) ? Usable : Foreign, __ATOMIC_RELEASE);
  for (; Seen == Probing; Seen = __atomic_load_n(&D.State, __ATOMIC_ACQUIRE))
    sched_yield();
  return Seen == Usable ? &D : nullptr;
}

// A mapped variable that the kernel seldom touches, or only reads.
// src/passes/launch/staging.rs encodes it.
struct Variable {
  // A bit for each offset at which a mapped part may start. With none, this ends a list.
  u64 Members[2];
  // The position in the construct's map list.
  u16 Entry;
  u8 IsOnStack, Kind;
  // The most bytes of a reduced array, or the longest loop for a variable that is seldom used.
  u32 Limit;
};
static_assert(sizeof(Variable) == contract::STAGED_VARIABLE_WORDS * sizeof(u64));

// What a launch keeps on the construct's stack.
struct Launch {
  Device *D;
  // The bit of the slot of pinned memory that it holds, if any.
  u64 Slot;
  // A bit for each entry of the map list that is to be copied back from the slot.
  u64 Staged;
  // A bit for each kept copy that it holds.
  u64 Held;
  // An object that is entered once the launch has run.
  u64 Entering;
  // Null until the construct's lists have been copied.
  char **OwnBases;

  // Copies of two of the construct's lists follow.
  INLINE char **bases() { return reinterpret_cast<char **>(this + 1); }
  INLINE i64 *types(u32 Count) { return reinterpret_cast<i64 *>(bases() + Count); }
};
static_assert(sizeof(Launch) == contract::LAUNCH_WORDS * sizeof(u64));

// 0 if all are taken.
INLINE u64 takeSlot(Device &D) {
  u64 Bit = 0;
  for (u64 Busy = 0; !Bit && ~Busy;) {
    const u64 Free = ~Busy & (Busy + 1);
    Busy = __atomic_fetch_or(&D.BusySlots, Free, __ATOMIC_ACQUIRE);
    Bit = Free & ~Busy;
  }
  return Bit;
}

// Identifies the program or library whose static storage holds an address; 0 for the stack and the heap.
INLINE u64 objectOf(const char *Address) {
  u64 AddressThenObject = u64(Address);
  const auto Visit = [](LoadedObject *Object, u64, void *Data) {
    u64 &Word = *static_cast<u64 *>(Data);
    for (const Segment *S = Object->Segments; S != Object->Segments + Object->Count; S++)
      if (Word - Object->Base - S->Address < S->Bytes) {
        // After a library is unloaded, another may take its address.
        Word = u64(Object->Segments) ^ Object->Unloads << 48;
        return 1;
      }
    return 0;
  };
  return dl_iterate_phdr(Visit, &AddressThenObject) ? AddressThenObject : 0;
}

INLINE u64 *recordOf(Device &D, u64 Object) { return &D.Entered[Object % RememberedObjects]; }

// Whether the device may hold the variable or a member of it, which is then what the construct must update.
INLINE bool mayBePresent(Launch &L, const Variable &V, const char *Begin, int Number) {
  // libomptarget enters an object's `declare target` variables in its table only at the next construct.
  if (const u64 Object = V.IsOnStack ? 0 : objectOf(Begin);
      Object && __atomic_load_n(recordOf(*L.D, Object), __ATOMIC_ACQUIRE) != Object) {
    L.Entering = Object;
    return true;
  }
  for (u32 Half = 0; Half < 2; Half++)
    for (u64 Left = V.Members[Half]; Left; Left &= Left - 1)
      if (omp_target_is_present(Begin + 64 * Half + __builtin_ctzll(Left), Number))
        return true;
  return false;
}

// Whether another entry of the construct points into entry I, or may do so through a mapper. Such an entry must find
// the variable in the device data environment. The entries from I up to `End` do not count.
INLINE bool isReferredTo(const KernelArguments &A, u32 I, u32 End) {
  // A pointer between a section and its base, on either side, leads to it too.
  const u64 Base = u64(A.Bases[I]), Begin = Base < u64(A.Begins[I]) ? Base : u64(A.Begins[I]);
  const u64 Last = u64(A.Begins[I]) + A.Sizes[I], Size = (Base > Last ? Base : Last) - Begin;
  for (u32 J = 0; J < A.Count; J++) {
    if (A.Mappers && A.Mappers[J])
      return true;
    // A lambda's captured references are marked as literals too.
    if ((J >= I && J < End) ||
        (A.Types[J] & (contract::MAP_LITERAL | contract::MAP_POINTER_AND_OBJECT)) == contract::MAP_LITERAL)
      continue;
    const u64 Other = u64(A.Begins[J]);
    if (u64(A.Bases[J]) - Begin < Size || Other - Begin < Size || Begin - Other < u64(A.Sizes[J]))
      return true;
  }
  return false;
}

// Hands the kernel an address for entry I, of which libomptarget then takes no notice.
INLINE void passDirectly(Launch &L, const KernelArguments &A, u32 I, char *Begin) {
  if (!L.OwnBases) {
    L.OwnBases = A.Bases;
    __builtin_memcpy(L.bases(), A.Bases, A.Count * sizeof *A.Bases);
    __builtin_memcpy(L.types(A.Count), A.Types, A.Count * sizeof *A.Types);
  }
  L.bases()[I] = Begin - (A.Begins[I] - A.Bases[I]);
  L.types(A.Count)[I] = contract::MAP_PARAMETER | contract::MAP_LITERAL;
}

// For a pointer with no section, libomptarget would do no more than this, but takes microseconds over it.
INLINE void translatePointers(Launch &L, const KernelArguments &A, int Number) {
  for (u32 I = 0; I < A.Count; I++)
    if (A.Types[I] == (contract::MAP_PARAMETER | contract::MAP_IMPLICIT) && !A.Sizes[I] && A.Begins[I] &&
        !(A.Mappers && A.Mappers[I]))
      if (void *OnDevice = omp_get_mapped_ptr(A.Begins[I], Number))
        passDirectly(L, A, I, static_cast<char *>(OnDevice));
}

INLINE bool isDeviceAddress(void *Pointer) {
  constexpr int Asked[] = {PointerMemoryType, PointerIsManaged};
  u32 Type = 0, IsManaged = 0;
  void *const Answers[] = {&Type, &IsManaged};
  return !Cuda.PointerAttributes(2, Asked, Answers, Pointer) && Type == MemoryTypeDevice && !IsManaged;
}

// The driver can copy from a device address too, but the host cannot.
INLINE bool isOnHost(const KernelArguments &A, const Variable &V) {
  return V.IsOnStack || !isDeviceAddress(A.Begins[V.Entry]);
}

INLINE bool suitsStaging(const KernelArguments &A, const Variable &V, int Number) {
  const u32 I = V.Entry;
  switch (V.Kind) {
  case contract::VARIABLE_REDUCED:
    return A.Bases[I] == A.Begins[I];
  case contract::VARIABLE_REDUCED_ARRAY:
    // The fold updates every element, so either all are present or none. An overlap at an end is left to libomptarget.
    return A.Sizes[I] <= V.Limit && !omp_target_is_present(A.Begins[I] + A.Sizes[I] - 1, Number);
  case contract::VARIABLE_SELDOM_USED:
    return A.TripCount <= V.Limit;
  default:
    return false;
  }
}

INLINE void stage(Launch &L, const KernelArguments &A, const Variable *Variables, int Number) {
  u64 Used = 0;
  for (const Variable *V = Variables; V->Members[0]; V++) {
    const u32 I = V->Entry;
    // The copy is aligned as the variable is, up to what an allocation on the device would give.
    const u64 Address = u64(A.Begins[I]) | DeviceAlignment, Alignment = Address & -Address;
    const u64 Bytes = A.Sizes[I], Start = (Used + Alignment - 1) & -Alignment;
    if (!Bytes || Bytes > SlotBytes || Start + Bytes > SlotBytes || !A.Begins[I] || !suitsStaging(A, *V, Number) ||
        isReferredTo(A, I, I + 1) || mayBePresent(L, *V, A.Begins[I], Number) || !isOnHost(A, *V))
      continue;
    if (!L.Slot && !(L.Slot = takeSlot(*L.D)))
      return;
    Used = Start + Bytes;
    char *Copy = L.D->Pinned + __builtin_ctzll(L.Slot) * SlotBytes + Start;
    __builtin_memcpy(Copy, A.Begins[I], Bytes);
    passDirectly(L, A, I, Copy);
    L.Staged |= u64((A.Types[I] & contract::MAP_FROM) != 0) << I;
  }
}

// The entries after a lambda's have libomptarget translate what it captures, with a transfer for each.
INLINE u32 endOfCaptures(const KernelArguments &A, u32 I) {
  const i64 Capture = i64(I + 1) << contract::MAP_PARENT_SHIFT | contract::MAP_POINTER_AND_OBJECT |
                      contract::MAP_LITERAL | contract::MAP_IMPLICIT;
  u32 End = I + 1;
  while (End < A.Count && A.Types[End] == Capture)
    End++;
  return End;
}

// Translates capture J of entry I in a copy of the lambda. Fails unless libomptarget is sure to do the same: it also
// finds what the construct itself maps, and the section that lies behind a pointer.
INLINE bool translateCapture(const KernelArguments &A, u32 I, u32 J, Contents &Copy, int Number) {
  const u64 Offset = A.Bases[J] - A.Begins[I];
  if (A.Sizes[J] || Offset >= Copy.Bytes || Offset + sizeof(void *) > Copy.Bytes)
    return false;
  void *OnDevice = A.Begins[J] ? omp_get_mapped_ptr(A.Begins[J], Number) : nullptr;
  if (!OnDevice)
    return !A.Begins[J] || isDeviceAddress(A.Begins[J]);
  __builtin_memcpy(reinterpret_cast<char *>(Copy.Words) + Offset, &OnDevice, sizeof OnDevice);
  Copy.Transfers++;
  return true;
}

INLINE void useKeptCopy(Launch &L, const KernelArguments &A, const Variable &V, int Number) {
  const u32 I = V.Entry, End = endOfCaptures(A, I);
  const u64 Bytes = A.Sizes[I];
  if (!Bytes || Bytes > contract::KEPT_COPY_BYTES || !A.Begins[I] || isReferredTo(A, I, End) ||
      (!(A.Types[I] & contract::MAP_PRIVATE) && mayBePresent(L, V, A.Begins[I], Number)) || !isOnHost(A, V))
    return;
  Contents Copy(A.Begins[I], Bytes, A.Types[I] & contract::MAP_FROM ? 2 : 1);
  for (u32 J = I + 1; J < End; J++)
    if (!translateCapture(A, I, J, Copy, Number))
      return;
  if (char *OnDevice = L.D->Kept->find(Copy, L.Held, Number)) {
    passDirectly(L, A, I, OnDevice);
    for (u32 J = I + 1; J < End; J++)
      L.types(A.Count)[J] = contract::MAP_LITERAL;
  }
}

INLINE void reshape(KernelArguments &A, Loop Kind, u32 Work, u32 Multiprocessors) {
  if (Kind == Loop::WholeDevice) {
    // Only the kernel knows the loop's length. `Work` is the teams that it wants on each multiprocessor.
    A.Teams[0] = Work * Multiprocessors;
  } else if (!A.Threads[0]) {
    A.Teams[0] = chooseTeams(Kind, A.TripCount, Work, Multiprocessors);
    A.Threads[0] = chooseThreads(Kind, A.TripCount, A.Teams[0]);
  } else if (Kind == Loop::Plain || Kind == Loop::AroundLoop) {
    A.Teams[0] = plainTeams(A.TripCount, Work, Multiprocessors, A.Threads[0]);
  }
}

} // namespace

// `Kind` is Loop::Other where the shape is to stay. `L` is null if the map list is to stay, and otherwise
// __warpfold_finish_v3 must follow the launch.
extern "C" [[gnu::noinline]] void __warpfold_prepare_v3(i64 Number, KernelArguments *A, Launch *L,
                                                        const Variable *Variables, Loop Kind, u32 Work) {
  if (Number == contract::DEFAULT_DEVICE)
    Number = omp_get_default_device();
  Device *D = findDevice(Number);
  if (L)
    *L = {D, 0, 0, 0, 0, nullptr};
  if (!D)
    return;
  const bool HasShape = Kind == Loop::WholeDevice || (Kind != Loop::Other && hasIterations(A->TripCount));
  if (HasShape && !D->ShapeInEnvironment && omp_get_max_teams() <= 0 && omp_get_teams_thread_limit() <= 0)
    reshape(*A, Kind, Work, D->Multiprocessors);
  if (!L)
    return;
  stage(*L, *A, Variables, Number);
  for (const Variable *V = Variables; D->Kept && V->Members[0]; V++)
    if (V->Kind == contract::VARIABLE_ONLY_READ)
      useKeptCopy(*L, *A, *V, Number);
  translatePointers(*L, *A, Number);
  if (L->OwnBases)
    A->Bases = L->bases(), A->Types = L->types(A->Count);
}

extern "C" [[gnu::noinline]] void __warpfold_finish_v3(const KernelArguments *A, Launch *L, int Failed) {
  for (u64 Left = Failed ? 0 : L->Staged; Left; Left &= Left - 1) {
    const u32 I = __builtin_ctzll(Left);
    __builtin_memcpy(A->Begins[I], L->bases()[I] + (A->Begins[I] - L->OwnBases[I]), A->Sizes[I]);
  }
  if (L->Entering && !Failed)
    __atomic_store_n(recordOf(*L->D, L->Entering), L->Entering, __ATOMIC_RELEASE);
  if (L->Held)
    L->D->Kept->release(L->Held);
  if (L->Slot)
    __atomic_fetch_and(&L->D->BusySlots, ~L->Slot, __ATOMIC_RELEASE);
}
