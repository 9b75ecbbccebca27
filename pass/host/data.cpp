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

// `Own` is the entry point that the call reached.
void intercept(EntryPoint Which, void *Own, void *Location, i64 Number, const KernelArguments &A) {
  const Definitions &Known = definitionsOf(Which);
  const auto pass = [&](void *To, i64 *Types) {
    reinterpret_cast<Entry *>(To)(Location, Number, A.Count, A.Bases, A.Begins, A.Sizes, Types, A.Names, A.Mappers, 0,
                                  nullptr, 0, nullptr);
  };
  // Only this runtime's own calls have no location.
  i64 Device = Number;
  if (!Location || !resolveDevice(Device))
    return pass(Known.Original, A.Types);
  if (Known.First != Own)
    return pass(Known.First, A.Types);
  if (Which < End) {
    const bool MayAdd = seesEveryConstruct();
    References(A, Device).enter(MayAdd);
    return pass(Known.Original, A.Types);
  }
  i64 *Types = static_cast<i64 *>(__builtin_alloca(2 * A.Count * sizeof(i64)));
  __builtin_memcpy(Types, A.Types, A.Count * sizeof(i64));
  References(A, Device).exit(Types, Types + A.Count);
  pass(Known.Original, Types);
  References(A, Device).forgetUnmapped();
}

} // namespace

#define INTERCEPT(Which, Name)                                                                                         \
  extern "C" [[gnu::weak]] void Name(void *Location, i64 Device, int Count, char **Bases, char **Begins, i64 *Sizes,   \
                                     i64 *Types, void **Names, void **Mappers) {                                       \
    intercept(Which, reinterpret_cast<void *>(Name), Location, Device,                                                 \
              {0, u32(Count), Bases, Begins, Sizes, Types, Names, Mappers});                                           \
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
