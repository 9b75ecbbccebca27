// Runs a kernel on a copy of an object that the program has not mapped, where clang's entries would leave members out.
//
// OpenMP maps all of such an object. That would have other constructs, which clang also maps in parts, find their
// members present and lose their copies back. A copy at another address meets none of them. Only the bytes that the
// kernel has changed return to the object. docs/maps.md has the conditions.

#include "object.h"

namespace {

constexpr u64 DeviceAlignment = 256;

struct StandIn {
  // Why a byte's changes stay on the device.
  enum : char { Attached = 1, Unreturned = 2 };

  StandIn *Next;
  const KernelArguments *Launch;
  Range Bytes;
  int Device;
  char *Copy;

  // The copy as it was before the kernel, and those reasons for each byte.
  char *before() { return reinterpret_cast<char *>(this + 1); }
  char *stays() { return before() + Bytes.bytes(); }

  static StandIn *create(const Object &O) {
    // libomptarget also looks for the structure's base, which must not lie in another variable's mapping.
    const u64 Size = O.Bytes.bytes(),
              Lead = O.A.Bases[O.Entry] < O.Bytes.Begin ? O.Bytes.Begin - O.A.Bases[O.Entry] : 0;
    auto *S = static_cast<StandIn *>(calloc(1, sizeof(StandIn) + 3 * Size + Lead + DeviceAlignment));
    if (!S)
      return nullptr;
    *S = {nullptr, &O.A, O.Bytes, O.Device, nullptr};
    char *Free = S->stays() + Size + Lead;
    S->Copy = Free + (u64(O.Bytes.Begin) - u64(Free)) % DeviceAlignment;
    __builtin_memcpy(S->Copy, O.Bytes.Begin, Size);
    return S;
  }

  // Fails if the device holds a value that the host does not know of, for then the block is in use after all.
  bool takePointers(HollowBlock &Block) {
    char *Held = static_cast<char *>(calloc(1, Block.bytes()));
    bool IsHollow =
        transfer(Held, omp_get_mapped_ptr(Block.Begin, Device), Block.bytes(), omp_get_initial_device(), Device);
    for (u64 At = 0; IsHollow && At < Block.bytes(); At += Block.isPointer()[At] ? PointerBytes : 1) {
      char *Own = Block.Begin + At;
      if (!Block.isPointer()[At]) {
        IsHollow = Held[At] == Block.image()[At] || Held[At] == *Own;
        Block.image()[At] = Held[At];
      } else if (Bytes.contains({Own, Own + PointerBytes})) {
        void *Pointer;
        __builtin_memcpy(&Pointer, Own, PointerBytes);
        if (const u64 Place = Block.placeOfPointer(Own, At); Place < Block.bytes())
          __builtin_memcpy(&Pointer, Held + Place, PointerBytes);
        else if (Pointer)
          Pointer = omp_get_mapped_ptr(Pointer, Device) ?: Pointer;
        __builtin_memcpy(Copy + (Own - Bytes.Begin), &Pointer, PointerBytes);
        __builtin_memset(stays() + (Own - Bytes.Begin), Attached, PointerBytes);
      }
    }
    free(Held);
    return IsHollow;
  }

  // Where entries overlap, the last of these decides whether a byte returns.
  enum Claim { None, AliasStays, NamedReturns, PartStays, ClauseReturns };

  static Claim claimOf(const Object &O, const HollowBlocks &Blocks, u32 I) {
    const i64 Type = O.A.Types[I];
    if (Type & contract::MAP_POINTER_AND_OBJECT || !(O.isPart(I) || follows(O, Blocks, I)))
      return None;
    if (!(Type & contract::MAP_FROM))
      return O.isPart(I) ? PartStays : AliasStays;
    return !(Type & contract::MAP_IMPLICIT)          ? ClauseReturns
           : O.isPart(I) && !Object::isAdded(O.A, I) ? NamedReturns
                                                     : None;
  }

  void markUnreturned(const Object &O, const HollowBlocks &Blocks) {
    for (int Each = AliasStays; Each <= ClauseReturns; Each++)
      for (u32 I = 0; I < O.A.Count; I++)
        if (claimOf(O, Blocks, I) == Each)
          for (char *At = stays() + (O.A.Begins[I] - Bytes.Begin), *End = At + O.A.Sizes[I]; At < End; At++)
            *At = Each == AliasStays || Each == PartStays ? *At | Unreturned : *At & ~Unreturned;
  }

  void redirect(const Object &O, const HollowBlocks &Blocks) {
    KernelArguments &A = O.A;
    const i64 Shift = Copy - Bytes.Begin;
    markUnreturned(O, Blocks);
    // The object's own entry comes last, since the others are judged by its base.
    for (u32 Left = A.Count; Left--;) {
      const u32 I = (O.Entry + Left) % A.Count;
      const Range Part = namedBy(A, I);
      const bool IsPointer = A.Types[I] & contract::MAP_POINTER_AND_OBJECT;
      if (O.isPart(I) && IsPointer) {
        // libomptarget attaches this one, from the host's value.
        __builtin_memcpy(A.Bases[I] += Shift, Part.Begin, PointerBytes);
      } else if (O.isPart(I) || I == O.Entry || follows(O, Blocks, I)) {
        if (O.Members && O.isPart(I) && !(A.Mappers && A.Mappers[I]))
          leaveOut(A, I);
        A.Begins[I] += Shift, A.Bases[I] += IsPointer ? 0 : Shift;
      }
    }
    A.Begins[O.Entry] = Copy, A.Sizes[O.Entry] = Bytes.bytes();
    A.Types[O.Entry] |= contract::MAP_TO | contract::MAP_FROM;
    __builtin_memcpy(before(), Copy, Bytes.bytes());
  }

  // A later `target update` or unmapping may read the block.
  void update(HollowBlock &Block) {
    Block.forEachRun(Bytes, [&](Range Run, bool IsPointer) {
      const u64 Own = Run.Begin - Bytes.Begin;
      Block.send(Run, Copy + Own, IsPointer ? before() + Own : Block.image() + (Run.Begin - Block.Begin));
    });
  }

  void copyBack() {
    constexpr u64 Stretch = 256;
    for (u64 Start = 0; Start < Bytes.bytes(); Start += Stretch) {
      const u64 End = Bytes.bytes() - Start > Stretch ? Start + Stretch : Bytes.bytes();
      if (__builtin_memcmp(Copy + Start, before() + Start, End - Start))
        for (u64 At = Start; At < End; At++)
          if (Copy[At] != before()[At] && !stays()[At])
            Bytes.Begin[At] = Copy[At];
    }
  }
};

// Those of all launches, which the lock of the hollow blocks guards.
StandIn *&inUse() { return reinterpret_cast<StandIn *&>(__warpfold_hollow_blocks_v1.StandIns); }

// Kernels may update one member atomically, so a launch waits while another has a copy of its object.
bool mustWait(const KernelArguments &A, int Device) {
  for (StandIn *S = inUse(); S; S = S->Next)
    for (u32 I = 0; I < A.Count; I++)
      if (S->Device == Device && isWhole(A, I) && S->Bytes.overlaps(blockOf(A, I)))
        return true;
  return false;
}

bool standIn(const Object &O, const HollowBlocks &Blocks) {
  StandIn *S = needsStandIn(O, Blocks) ? StandIn::create(O) : nullptr;
  if (!S)
    return false;
  bool AreHollow = true;
  Blocks.forEach(O.Bytes, [&](HollowBlock &Block) {
    if (!S->takePointers(Block))
      AreHollow = false, Blocks.forget(Block);
  });
  if (!AreHollow)
    return free(S), false;
  S->redirect(O, Blocks);
  S->Next = inUse(), inUse() = S;
  return true;
}

} // namespace

// `Room` has four words for each entry. Gives whether __warpfold_return_objects_v1 has work after the launch.
extern "C" u32 __warpfold_lend_objects_v1(i64 Device, KernelArguments *A, void **Room) {
  const auto copyList = [&](auto *&List) {
    List = static_cast<decltype(+List)>(__builtin_memcpy(Room, List, A->Count * sizeof *List));
    Room += A->Count;
  };
  if (!resolveDevice(Device))
    return false;
  copyList(A->Bases), copyList(A->Begins), copyList(A->Sizes), copyList(A->Types);
  for (u32 I = 0; I < A->Count; I++)
    if (Object::isAdded(*A, I)) {
      isPresentAtLast(namedBy(*A, I).Begin, Device);
      break;
    }
  for (;; sched_yield()) {
    const HollowBlocks Blocks(Device);
    if (mustWait(*A, Device))
      continue;
    bool Lends = false;
    for (u32 I = 0; I < A->Count; I++)
      if (isWhole(*A, I) && !blockOf(*A, I).isEmpty()) {
        const Object O(*A, I, Blocks);
        standIn(O, Blocks) ? void(Lends = true) : O.keepToProgramsPart();
      }
    if (Lends)
      A->Flags &= ~contract::FLAG_NOWAIT;
    return Lends;
  }
}

extern "C" void __warpfold_return_objects_v1(const KernelArguments *A, u32 HasLent) {
  if (!HasLent)
    return;
  HollowBlocks Blocks(0);
  for (StandIn **Link = &inUse(), *S; (S = *Link);) {
    if (S->Launch != A) {
      Link = &S->Next;
      continue;
    }
    S->copyBack();
    Blocks.Device = S->Device;
    Blocks.forEach(S->Bytes, [&](HollowBlock &Block) { S->update(Block); });
    *Link = S->Next, free(S);
  }
}
