// Keeps the record of hollow blocks, at each construct that maps or unmaps data.

#include "hollow_blocks.h"

namespace {

// Whether an entry's own bytes lie in the block that `Parent` maps.
INLINE bool liesIn(const KernelArguments &A, u32 I, u32 Parent) {
  return I == Parent || (isMember(A, I, Parent) && !attaches(A, I));
}

INLINE bool hasOnlyPointers(const KernelArguments &A, u32 Parent) {
  const auto [Pointers, Others] = countMembers(A, Parent, [](const KernelArguments &, u32) { return false; });
  return Pointers && !Others;
}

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

// Another entry may name the same object in another way.
INLINE bool isMappedByAnother(const KernelArguments &A, u32 Parent, Range Bytes) {
  for (u32 I = 0; I < A.Count; I++)
    if (I != Parent && !(A.Types[I] & (contract::MAP_LITERAL | contract::MAP_PRIVATE)) &&
        mappedBy(A, I).overlaps(Bytes))
      return true;
  return false;
}

// Gives whether the block is new and may have other bytes than its pointers, which the construct is then to copy.
INLINE bool enter(const KernelArguments &A, u32 Parent, int Device, bool IsRegion) {
  const Range Bytes = blockOf(A, Parent);
  if (!hasOnlyPointers(A, Parent))
    return takeOver(A, Parent, Bytes, Device), false;
  // A mapper's list may have the object too.
  const bool IsNew = !A.Mappers && !isMappedByAnother(A, Parent, Bytes) && !isPresentAtLast(Bytes.Begin, Device);
  const HollowBlocks Blocks(Device);
  if (IsNew)
    Blocks.forEach(Bytes, [&](HollowBlock &Old) { Blocks.forget(Old); });
  if (HollowBlock *Block = IsNew && IsRegion ? Blocks.add(Bytes) : Blocks.find(Bytes);
      Block && Block->contains(Bytes)) {
    Block->Regions += IsRegion;
    for (u32 I = Parent + 1; I < A.Count; I++)
      if (isMember(A, I, Parent)) {
        const u64 At = A.Bases[I] - Block->Begin;
        __builtin_memcpy(Block->image() + At, A.Bases[I], PointerBytes);
        __builtin_memset(Block->isPointer() + At, true, PointerBytes);
      }
  }
  return IsNew && Bytes.bytes() > PointerBytes;
}

} // namespace

// Fills `NewTypes` with the map types that the construct is to use. `IsRegion` tells `target data` from `enter data`.
extern "C" void __warpfold_enter_data_v1(i64 Device, u32 Count, char **Bases, char **Begins, i64 *Sizes, i64 *Types,
                                         void **Mappers, u32 IsRegion, i64 *NewTypes) {
  const KernelArguments A{0, Count, Bases, Begins, Sizes, Types, nullptr, Mappers};
  __builtin_memcpy(NewTypes, Types, Count * sizeof *Types);
  if (!resolveDevice(Device))
    return;
  for (u32 I = 0; I < Count; I++)
    if (attaches(A, I))
      takeOver(A, I, mappedBy(A, I), Device);
    else if (isWhole(A, I) && enter(A, I, Device, IsRegion))
      NewTypes[I] |= contract::MAP_TO;
}

// This comes before `target data` unmaps.
extern "C" void __warpfold_exit_data_v1(i64 Device, u32 Count, char **Bases, char **Begins, i64 *Sizes, i64 *Types) {
  const KernelArguments A{0, Count, Bases, Begins, Sizes, Types};
  if (HollowBlocks::areNone() || !resolveDevice(Device))
    return;
  const HollowBlocks Blocks(Device);
  for (u32 I = 0; I < Count; I++)
    if (isWhole(A, I) && hasOnlyPointers(A, I))
      if (HollowBlock *Block = Blocks.find(blockOf(A, I)); Block && !--Block->Regions)
        Blocks.forget(*Block);
}
