// Has a structure come and go as OpenMP counts its references.
//
// Clang counts one to `s` for each construct that maps `s.p[0:n]`, and OpenMP counts none. libomptarget's count stays
// clang's until that would do harm. Calls before the construct then make up for it, so that matched lists need none.
#pragma once

#include "counted_blocks.h"
#include "items.h"

namespace {

// A construct that is under way. It starts zeroed.
class CountedConstruct {
public:
  Vector<Item> Items;
  int Device;
  bool Exits;
  // Whether `finish` must find the construct complete.
  bool MustBlock;

  // A list that has no structure adds no records, so its blocks are foreign to a later one.
  void start(bool AddsRecords) {
    for (;; sched_yield()) {
      HollowBlocks Hollow(Device);
      const CountedBlocks Blocks(Hollow);
      if (mustWait(Blocks))
        continue;
      pin(Blocks, AddsRecords && !Exits);
      if (!Added.Count)
        return count(Blocks);
      break;
    }
    // libomptarget may wait for a library's constructor, which may be waiting for the lock.
    u64 Present = 0;
    for (CountedBlock *New : Added)
      if (isPresentAtLast(New->Begin, Device))
        Added.Elements[Present++] = New;
    Added.Count = Present;
    HollowBlocks Hollow(Device);
    const CountedBlocks Blocks(Hollow);
    for (CountedBlock *New : Added)
      Blocks.abandon(*New);
    count(Blocks);
  }

  bool hasRecords() const { return Pinned.Count; }

  void finish() {
    HollowBlocks Hollow(Device);
    const CountedBlocks Blocks(Hollow);
    for (CountedBlock *Block : Pinned) {
      if (mayLeaveUnseen(*Block) && Block->Users == 1 && !omp_target_is_present(Block->Begin, Device))
        Blocks.cutIncoming(*Block);
      Block->IsChanging &= --Block->Users > 0;
      Blocks.settle(*Block);
    }
    free(Pinned.Elements), free(Added.Elements);
  }

private:
  Vector<CountedBlock *> Pinned, Added;

  bool mayLeaveUnseen(const CountedBlock &Block) const { return Exits && Block.IsForeign && Block.Incoming; }

  // libomptarget may serve constructs in another order than they are counted. That matters only where a block changes
  // its size, or passes between the program and its pointers.
  bool conflicts(const Item &It, CountedBlock &Block) const {
    Block.HasPointers |= It.Reference == Claim::ForPointers;
    if (Block.IsReserved || !Block.Users || Block.IsForeign)
      return Block.IsReserved;
    const bool Changes = It.Reference == Claim::Own && Block.Own <= Exits;
    const bool Resizes = !Block.contains(It.place()) || (!Block.references() && !It.place().contains(Block));
    return (Block.HasPointers && (Block.IsChanging || Changes)) || (Resizes && It.Reference != Claim::None);
  }

  bool mustWait(const CountedBlocks &Blocks) const {
    bool Must = false;
    for (const Item &It : Items) {
      Blocks.forEach(It.place(), [&](CountedBlock &Block) { Must |= conflicts(It, Block); });
      Blocks.forEach(It.pointer(), [&](CountedBlock &Block) { Must |= Block.IsReserved; });
    }
    return Must;
  }

  static bool isReused(const CountedBlocks &Blocks, const Item &It, Range Block) {
    HollowBlock *Hollow = It.Reference == Claim::Own ? Blocks.Hollow.find(Block) : nullptr;
    return Hollow && !Hollow->Regions && Hollow->hasLostPointers(It.Bytes);
  }

  // libomptarget refuses to extend a block, but to OpenMP a hollow one is not there. Nor can it detach a pointer,
  // whose bytes may be another object's by now.
  void makeRoom(const CountedBlocks &Blocks, const Item &It) const {
    Blocks.forEach(It.Bytes, [&](CountedBlock &Block) {
      if (!Block.IsForeign && !Block.Own && !Block.Users && (!Block.contains(It.Bytes) || isReused(Blocks, It, Block)))
        Block.Users++, Blocks.remove(Block), Block.Users--, Blocks.settle(Block);
    });
  }

  void pin(const CountedBlocks &Blocks, bool AddsRecords) {
    const auto allocates = [&](const Item &It) { return !Exits && It.Reference != Claim::None && !It.Bytes.isEmpty(); };
    for (const Item &It : Items)
      if (!Exits && (It.Reference == Claim::Own || !(It.Type & contract::MAP_IMPLICIT)))
        makeRoom(Blocks, It);
    const auto keep = [&](CountedBlock &Block) {
      if (!Block.IsReserved)
        Block.IsReserved = true, Block.Users++, Pinned.push(&Block);
    };
    for (const Item &It : Items) {
      if (AddsRecords && allocates(It) && !Blocks.find(It.Bytes))
        Added.push(Blocks.add(It.Bytes));
      Blocks.forEach(It.place(), keep), Blocks.forEach(It.pointer(), keep);
    }
  }

  // Abandons the blocks whose count the item makes unknown.
  void screen(const CountedBlocks &Blocks, const Item &It) const {
    const bool Deletes = It.Type & contract::MAP_DELETE && !(It.Type & contract::MAP_LEADS_ON);
    Blocks.forEach(It.place(), [&](CountedBlock &Block) {
      // libomptarget ignores an exit that no block contains.
      const bool Fits = Block.contains(It.place());
      if (!Fits && !Block.IsForeign && Exits && !(It.Type & contract::MAP_IMPLICIT))
        return;
      if (Deletes || It.Type & contract::MAP_HOLD || It.Reference == Claim::Unclear ||
          (!Fits && It.Reference != Claim::None))
        Blocks.abandon(Block);
      if (Deletes)
        Blocks.cutIncoming(Block), Blocks.Hollow.forgetAll(Block);
    });
    // Unless the entry is a member, libomptarget takes a reference to its pointer and never gives it up.
    if (CountedBlock *Holder = Blocks.find(It.pointer()); Holder && !Exits && !(It.Type & ParentBits))
      Blocks.abandon(*Holder);
  }

  static CountedBlock *countedBlock(const CountedBlocks &Blocks, Range Bytes) {
    CountedBlock *Block = Blocks.find(Bytes);
    return Block && !Block->IsForeign && Block->contains(Bytes) ? Block : nullptr;
  }

  void tally(const CountedBlocks &Blocks, Item &It) const {
    if (CountedBlock *Holder = countedBlock(Blocks, It.pointer()))
      Exits ? Blocks.unlink(*Holder, Blocks.find(It.place())) : Blocks.link(*Holder, Blocks.find(It.place()));
    CountedBlock *Block = countedBlock(Blocks, It.place());
    It.IsCounted = Block;
    // Only the arrays have to be present.
    if ((It.Reference == Claim::ForPointers || It.Type & contract::MAP_LEADS_ON) && It.NewType)
      *It.NewType &= ~contract::MAP_PRESENT;
    if (!Block || It.Reference == Claim::None)
      return;
    // The map type is meant for the array.
    if (It.Type & contract::MAP_LEADS_ON)
      *It.NewType &= ~(contract::MAP_TO | contract::MAP_FROM | contract::MAP_DELETE);
    const bool IsAbsent = !Block->references() && !Block->NewOwn && !Block->NewForPointers;
    if (It.Reference == Claim::IfAbsent ? Exits || !IsAbsent : It.Bytes.isEmpty() && IsAbsent)
      return;
    if (It.Reference == Claim::Own && (!It.Bytes.isEmpty() || Block->Own))
      Block->NewOwn++;
    else
      Block->NewForPointers++, Block->HasPointers = true;
  }

  void enter(const CountedBlocks &Blocks, CountedBlock &Block) const {
    if (!Block.references() && !Block.NewOwn && Block.NewForPointers)
      Blocks.Hollow.add(Block)->IsCounted = true;
    if (HollowBlock *Hollow = !Block.Own && Block.NewOwn ? Blocks.Hollow.find(Block) : nullptr;
        Hollow && Hollow->contains(Block) && Block.contains(*Hollow))
      Block.Former = Hollow->copy();
    Block.IsChanging |= !Block.Own && Block.NewOwn;
    Block.Own += Block.NewOwn, Block.ForPointers += Block.NewForPointers;
  }

  void exit(const CountedBlocks &Blocks, CountedBlock &Block) const {
    const u64 Own = Block.NewOwn < Block.Own ? Block.NewOwn : Block.Own;
    const u64 Others = Block.NewOwn - Own + Block.NewForPointers;
    // The construct must not give up the program's references for pointers.
    if (Block.Own && Block.NewForPointers > Block.ForPointers)
      changeCount(Block, Block.NewForPointers - Block.ForPointers, Device);
    Block.Own -= Own, Block.ForPointers -= Others < Block.ForPointers ? Others : Block.ForPointers;
    Block.HasLostOwn = Own && !Block.Own;
    Block.IsChanging |= Block.HasLostOwn;
    if (Block.HasLostOwn)
      Blocks.unlinkEmpty(Block);
  }

  // The program's last reference goes, but pointers keep the block. It stays for their sake, and is hollow from now on.
  void hollowOut(const CountedBlocks &Blocks) const {
    const auto isKept = [](const CountedBlock *Block) { return Block && Block->HasLostOwn && Block->ForPointers; };
    for (const Item &It : Items)
      if (It.copies(contract::MAP_FROM) && isKept(countedBlock(Blocks, It.Bytes)))
        update(It.Bytes, contract::MAP_FROM, Device);
    for (CountedBlock *Block : Pinned)
      if (isKept(Block)) {
        HollowBlock *Hollow = Blocks.Hollow.add(*Block);
        Hollow->IsCounted = true, Hollow->adopt(Block->Former), Block->dropFormer();
      }
  }

  // libomptarget ignores an exit whose members have entered apart. The first member of each block now stands for it.
  void splitExit(const CountedBlocks &Blocks, Item &Parent) const {
    bool AreApart = false;
    Blocks.forEach(Parent.Bytes,
                   [&](CountedBlock &Block) { AreApart |= !Block.IsForeign && !Block.contains(Parent.Bytes); });
    for (Item *It = &Parent + 1; AreApart && It != Items.end() && It->NewType && It->Type & ParentBits; It++) {
      if (It->Reference != Claim::None || It->Bytes.isEmpty() || !Parent.Bytes.contains(It->Bytes))
        continue;
      const CountedBlock *Block = Blocks.find(It->Bytes);
      bool IsFirst = true;
      for (const Item *Earlier = &Parent + 1; Block && Earlier != It; Earlier++)
        IsFirst &= Earlier->Reference != Claim::Own || !Block->overlaps(Earlier->Bytes);
      if (IsFirst && (!Block || Block->Own || Block->IsForeign))
        It->Reference = Claim::Own, *It->NewType &= ~ParentBits;
    }
  }

  void count(const CountedBlocks &Blocks) {
    for (Item &It : Items)
      if (Exits && It.Reference == Claim::Own && It.NewType && !It.Pointer &&
          !(It.Type & (contract::MAP_IMPLICIT | ParentBits)))
        splitExit(Blocks, It);
    for (const Item &It : Items)
      screen(Blocks, It);
    for (Item &It : Items) {
      tally(Blocks, It);
      // OpenMP would find nothing to copy back.
      if (Exits && It.copies(contract::MAP_FROM))
        Blocks.Hollow.refreshCounted(It.Bytes);
    }
    for (CountedBlock *Block : Pinned) {
      Exits ? exit(Blocks, *Block) : enter(Blocks, *Block);
      Block->NewOwn = Block->NewForPointers = 0;
    }
    for (CountedBlock *Block : Pinned)
      Block->IsReserved = false, Blocks.settle(*Block);
    if (Exits)
      hollowOut(Blocks);
    for (CountedBlock *Block : Pinned)
      Block->HasLostOwn = false, MustBlock |= mayLeaveUnseen(*Block);
  }
};

} // namespace
