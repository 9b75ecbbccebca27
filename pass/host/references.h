// Gives a structure the reference count that OpenMP defines.
//
// Clang counts a reference to `s` for each construct that maps `s.p[0:n]`, and gives one up for each that unmaps it.
// OpenMP counts none. Those references are still taken, since they keep a block for the pointers where `s` is not
// mapped. But a construct gives up none that was not taken, and the program's last unmapping of `s` gives up the rest.
#pragma once

#include "range_tree.h"

extern "C" {
[[gnu::weak]] SharedTree __warpfold_references_v1;
}

namespace {

// Of one block of device memory.
struct Counts : MappedRange {
  // The references that OpenMP counts, and those that only clang does.
  u64 Own, ForPointers;
  // The arrays that were mapped through the block's pointers.
  u64 Arrays;
  // Whether a launch, a mapper or `declare target` has mapped the block, for which `Own` has 1.
  bool IsForeign;

  bool isOwn() const { return Own && !IsForeign; }
  // Whether the block is leaving, or is back to what it was before its record.
  bool isSpent() const { return !ForPointers && (!Own || (Own == 1 && IsForeign && !Arrays)); }
};

class References : RangeTree<Counts> {
public:
  References(const KernelArguments &A, int Device) : RangeTree(__warpfold_references_v1, Device), A(A) {}

  // `MayAdd` says whether every construct will be seen. A block that has no record keeps clang's count.
  void enter(bool MayAdd) const {
    forEachEntry([&](u32, Range Bytes) { forgetUnmapped(Bytes); });
    // A structure's own entry may follow one for its pointers, and gives the block its size.
    forEachEntry([&](u32 I, Range Bytes) {
      if (Counts *Block = !isForPointers(I) ? ensure(Bytes, MayAdd) : nullptr)
        Block->Own++;
    });
    forEachEntry([&](u32 I, Range Bytes) {
      if (Counts *Block = isForPointers(I) ? ensure(Bytes, MayAdd) : nullptr)
        Block->ForPointers++;
    });
    forEachArray([](Counts &Block) { Block.Arrays++; });
  }

  // Leaves out of `NewTypes` the entries that are to give up nothing. `Room` is as long.
  void exit(i64 *NewTypes, i64 *Room) const {
    forEachEntry([&](u32 I, Range Bytes) {
      if (isForPointers(I) && !exitForPointers(Bytes))
        NewTypes[I] = contract::MAP_LITERAL;
    });
    forEachArray([](Counts &Block) { Block.Arrays -= Block.Arrays > 0; });
    forEachEntry([&](u32 I, Range Bytes) {
      if (!isForPointers(I))
        forEach(Bytes, [&](Counts &Block) { exitOwn(I, Block, Room); });
    });
    for (u32 I = 0; I < A.Count; I++)
      forEach(isWhole(A, I) ? blockOf(A, I) : mappedBy(A, I), [&](Counts &Block) {
        if (A.Types[I] & contract::MAP_DELETE || Block.isSpent())
          forget(Block);
      });
  }

private:
  const KernelArguments &A;

  // Those that take a reference. `ompx_hold` has a count of its own.
  template <class Visitor> void forEachEntry(const Visitor &visit) const {
    for (u32 I = 0; I < A.Count; I++)
      if ((attaches(A, I) || isWhole(A, I)) && !(A.Types[I] & contract::MAP_HOLD))
        if (const Range Bytes = attaches(A, I) ? mappedBy(A, I) : blockOf(A, I); !Bytes.isEmpty())
          visit(I, Bytes);
  }

  // Visits the block of each one's pointer.
  template <class Visitor> void forEachArray(const Visitor &visit) const {
    for (u32 I = 0; I < A.Count; I++)
      if (Counts *Block = attaches(A, I) ? find(namedBy(A, I)) : nullptr)
        visit(*Block);
  }

  u64 arraysNamed(const Counts &Block) const {
    u64 Count = 0;
    forEachArray([&](Counts &Other) { Count += &Other == &Block; });
    return Count;
  }

  bool isForPointers(u32 I) const { return attaches(A, I) ? leadsOn(A, I) : hasOnlyPointers(A, I); }

  // A foreign block may have been seen only in parts, which this joins.
  Counts *ensure(Range Bytes, bool MayAdd) const {
    Counts *Block = find(Bytes);
    if (Block ? Block->contains(Bytes) : !MayAdd)
      return Block;
    Counts All{{Bytes, Device}};
    All.Own = All.IsForeign = omp_target_is_present(Bytes.Begin, Device);
    // An implicit entry may be wider than the block that serves it.
    if (Block && !All.IsForeign)
      return Block;
    forEach(Bytes, [&](Counts &Part) {
      All.extendTo(Part), All.Own = Part.Own > All.Own ? Part.Own : All.Own;
      All.ForPointers += Part.ForPointers, All.Arrays += Part.Arrays;
      forget(Part);
    });
    Block = add(All);
    return Block ? &(*Block = All) : nullptr;
  }

  // Whether to give up a reference, where only arrays are unmapped.
  bool releasesForPointers(Counts &Block) const {
    if (Block.ForPointers)
      return Block.ForPointers--, true;
    return arraysNamed(Block) > Block.Arrays && !Block.isOwn();
  }

  // Gives whether the construct is to give up a reference. Pointers that were mapped apart have a block each.
  bool exitForPointers(Range Bytes) const {
    if (Counts *Block = find(Bytes); !Block || Block->contains(Bytes))
      return !Block || releasesForPointers(*Block);
    forEach(Bytes, [&](Counts &Block) {
      i64 Size = Block.bytes(), Type = contract::MAP_IMPLICIT;
      if (arraysNamed(Block) && releasesForPointers(Block))
        __tgt_target_data_end_mapper(nullptr, Device, 1, &Block.Begin, &Block.Begin, &Size, &Type, nullptr, nullptr);
    });
    return false;
  }

  void exitOwn(u32 Entry, Counts &Block, i64 *Types) const {
    if (Block.Own != 1) {
      Block.Own -= Block.Own > 0;
      return;
    }
    // There may be fewer references than were counted, so any of these calls may be the one that copies back.
    for (u32 I = 0; I < A.Count; I++)
      Types[I] = liesIn(A, I, Entry)
                     ? (A.Types[I] & (contract::MAP_FROM | (I == Entry ? 0 : ParentBits))) | contract::MAP_IMPLICIT
                     : contract::MAP_LITERAL;
    for (u64 Left = Block.ForPointers; Left && omp_target_is_present(Block.Begin, Device); Left--)
      __tgt_target_data_end_mapper(nullptr, Device, A.Count, A.Bases, A.Begins, A.Sizes, Types, nullptr, nullptr);
    // A foreign block may outlive the construct.
    Block.Own = Block.IsForeign, Block.ForPointers = 0;
  }
};

} // namespace
