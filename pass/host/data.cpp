// Keeps the records of hollow blocks and of references, at each construct that maps or unmaps data.

#include "hollow_blocks.h"
#include "interception.h"
#include "references.h"

namespace {

// The program now maps these bytes itself. libomptarget finds those in a hollow block present, and copies none.
INLINE void takeOver(const KernelArguments &A, u32 Entry, Range Bytes, int Device) {
  if (HollowBlocks::areNone())
    return;
  const HollowBlocks Blocks(Device);
  Blocks.forEach(Bytes, [&](HollowBlock &Old) {
    for (u32 I = Entry; I < A.Count; I++)
      if (A.Types[I] & contract::MAP_TO && liesIn(A, I, Entry))
        Old.forEachRun(mappedBy(A, I), [&](Range Run, bool IsPointer) {
          if (!IsPointer)
            Old.send(Run, Run.Begin, Old.image() + (Run.Begin - Old.Begin));
        });
    Blocks.forget(Old);
  });
}

// Gives whether the block has other bytes than its pointers, which the construct is then to copy.
INLINE bool enter(const KernelArguments &A, u32 Parent, int Device) {
  const Range Bytes = blockOf(A, Parent);
  if (!hasOnlyPointers(A, Parent))
    return takeOver(A, Parent, Bytes, Device), false;
  const bool IsNew = !isPresentAtLast(Bytes.Begin, Device);
  const HollowBlocks Blocks(Device);
  if (IsNew)
    Blocks.forEach(Bytes, [&](HollowBlock &Old) { Blocks.forget(Old); });
  HollowBlock *Block = IsNew ? Blocks.add(Bytes) : Blocks.find(Bytes);
  if (!Block || !Block->contains(Bytes))
    return false;
  for (u32 I = Parent + 1; I < A.Count; I++)
    if (isMember(A, I, Parent)) {
      const u64 At = A.Bases[I] - Block->Begin;
      __builtin_memcpy(Block->image() + At, A.Bases[I], PointerBytes);
      __builtin_memset(Block->isPointer() + At, true, PointerBytes);
    }
  return IsNew && __builtin_memchr(Block->isPointer(), false, Block->bytes());
}

// Outlives the call that fills it. Null if memory has run out.
i64 *roomForTypes(u64 Count) {
  static thread_local i64 *Room;
  static thread_local u64 Capacity;
  if (Count > Capacity)
    free(Room), Room = static_cast<i64 *>(calloc(Count, sizeof *Room)), Capacity = Room ? Count : 0;
  return Room;
}

// Gives the definition to call next, and may change the list of types. `Own` is the one that the call has reached.
void *intercept(EntryPoint Which, void *Own, void *Location, i64 Device, KernelArguments &A) {
  const Definitions &Known = definitionsOf(Which);
  // Only this runtime's own calls have no location.
  if (!Location || !resolveDevice(Device))
    return Known.Original;
  if (Known.First != Own)
    return Known.First;
  if (Which == Begin || Which == BeginNowait) {
    const bool MayAdd = seesEveryConstruct();
    References(A, Device).enter(MayAdd);
  } else if (i64 *Types = roomForTypes(2 * A.Count)) {
    __builtin_memcpy(Types, A.Types, A.Count * sizeof *Types);
    References(A, Device).exit(Types, Types + A.Count);
    A.Types = Types;
  }
  return Known.Original;
}

} // namespace

// The tail call shows an OMPT tool the construct's own address, and passes on the further arguments of `nowait`.
#define INTERCEPT(Which, Name)                                                                                         \
  extern "C" [[gnu::weak]] void Name(void *Location, i64 Device, int Count, char **Bases, char **Begins, i64 *Sizes,   \
                                     i64 *Types, void **Names, void **Mappers) {                                       \
    KernelArguments A{0, u32(Count), Bases, Begins, Sizes, Types, Names, Mappers};                                     \
    void *Next = intercept(Which, reinterpret_cast<void *>(Name), Location, Device, A);                                \
    [[clang::musttail]] return reinterpret_cast<decltype(&Name)>(Next)(Location, Device, Count, Bases, Begins, Sizes,  \
                                                                       A.Types, Names, Mappers);                       \
  }
INTERCEPT(Begin, __tgt_target_data_begin_mapper)
INTERCEPT(BeginNowait, __tgt_target_data_begin_nowait_mapper)
INTERCEPT(End, __tgt_target_data_end_mapper)
INTERCEPT(EndNowait, __tgt_target_data_end_nowait_mapper)

// Fills `NewTypes` with the map types that the construct is to use.
extern "C" void __warpfold_enter_data_v1(i64 Device, u32 Count, char **Bases, char **Begins, i64 *Sizes, i64 *Types,
                                         i64 *NewTypes) {
  const KernelArguments A{0, Count, Bases, Begins, Sizes, Types};
  __builtin_memcpy(NewTypes, Types, Count * sizeof *Types);
  if (!resolveDevice(Device))
    return;
  for (u32 I = 0; I < Count; I++)
    if (attaches(A, I))
      takeOver(A, I, mappedBy(A, I), Device);
    else if (isWhole(A, I) && enter(A, I, Device))
      NewTypes[I] |= contract::MAP_TO;
}

// This follows a construct that unmaps.
extern "C" void __warpfold_forget_data_v1(i64 Device, u32 Count, char **Bases, char **Begins, i64 *Sizes, i64 *Types) {
  const KernelArguments A{0, Count, Bases, Begins, Sizes, Types};
  if (HollowBlocks::areNone() || !resolveDevice(Device))
    return;
  const HollowBlocks Blocks(Device);
  for (u32 I = 0; I < Count; I++)
    if (isWhole(A, I))
      Blocks.forgetUnmapped(blockOf(A, I));
}
