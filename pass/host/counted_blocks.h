// Records of the references to blocks of device memory, and of the arrays that were mapped through their pointers.
//
// libomptarget's count is `Own + ForPointers`, apart from launches and constructs that are under way.
#pragma once

#include "hollow_blocks.h"

namespace {

struct CountedBlock : MappedRange {
  // The references that OpenMP counts, and those that only clang does.
  u64 Own, ForPointers;
  // Trees of the links from its pointers, and of those to it.
  void *Outgoing, *Incoming;
  // The constructs that are under way.
  u32 Users;
  // Whether its count is unknown. It is then left to libomptarget, and may be only a part of the true block.
  bool IsForeign;
  // Whether a construct is asking libomptarget about its blocks.
  bool IsReserved;
  // Whether one that is under way takes the program's first reference, or gives up its last.
  bool IsChanging;
  // Whether any has mapped it for pointers.
  bool HasPointers;
  // The references of the construct that is being counted.
  u32 NewOwn, NewForPointers;
  bool HasLostOwn;
  // A copy of its record as a hollow block, while the program maps it.
  HollowBlock *Former;

  void dropFormer() { free(Former), Former = nullptr; }

  u64 references() const { return Own + ForPointers; }
};

// The references that an array has gained through a block's pointers. A section of no length may have no array.
struct Link {
  CountedBlock *Holder, *Array;
  u64 References;

  static int compare(const void *Left, const void *Right) { return __builtin_memcmp(Left, Right, 2 * PointerBytes); }
  static Link *at(void *Node) { return Node ? *static_cast<Link **>(Node) : nullptr; }
};

class CountedBlocks : public RangeTree<CountedBlock> {
public:
  // `Hollow` holds the lock.
  explicit CountedBlocks(HollowBlocks &Hollow) : RangeTree(Shared.CountedBlocks, Hollow.Device), Hollow(Hollow) {
    if (!Shared.HasMissed)
      return;
    Shared.HasMissed = false;
    const int Own = Device;
    for (Device = 0; Device < MostDevices; Device++) {
      Hollow.Device = Device;
      forEach(allMemory(), [&](CountedBlock &Block) { Block.Users++, abandon(Block), Block.Users--, settle(Block); });
    }
    Hollow.Device = Device = Own;
  }

  ~CountedBlocks() { free(Unsettled.Elements); }

  static bool areNone() { return !__atomic_load_n(&Shared.CountedBlocks, __ATOMIC_RELAXED); }

  void link(CountedBlock &Holder, CountedBlock *Array) const {
    Link *Known = findLink(Holder, Array);
    if (!Known) {
      *(Known = static_cast<Link *>(orAbort(calloc(1, sizeof(Link))))) = {&Holder, Array};
      orAbort(tsearch(Known, &Holder.Outgoing, Link::compare));
      if (Array)
        orAbort(tsearch(Known, &Array->Incoming, Link::compare));
    }
    Known->References++;
  }

  void unlink(CountedBlock &Holder, CountedBlock *Array) const {
    if (Link *Known = findLink(Holder, Array); Known && !--Known->References)
      cut(*Known);
  }

  // No array's leaving would cut the link of a section that has none.
  void unlinkEmpty(CountedBlock &Holder) const {
    if (Link *Known = findLink(Holder, nullptr))
      cut(*Known);
  }

  // Leaves a block that has a user to libomptarget.
  void abandon(CountedBlock &Block) const {
    Block.IsForeign = true, Block.Own = Block.ForPointers = 0, Block.dropFormer();
    Hollow.stopCounting(Block);
    cutOutgoing(Block);
  }

  // For a block that has a user, and leaves the device.
  void cutIncoming(CountedBlock &Block) const {
    while (Link *Any = Link::at(Block.Incoming)) {
      CountedBlock &Holder = *Any->Holder;
      cut(*Any), settle(Holder);
    }
  }

  // Takes a block off the device that has a user and none of the program's references.
  void remove(CountedBlock &Block) const {
    changeCount(Block, -i64(Block.ForPointers), Device);
    Block.ForPointers = 0, Block.dropFormer();
    Hollow.forgetAll(Block);
    cutOutgoing(Block), cutIncoming(Block);
  }

  // Removes a block that serves no pointer any more, and forgets a record that nothing needs.
  void settle(CountedBlock &Block) const {
    if (Block.IsReserved)
      return;
    Block.Users++, Unsettled.push(&Block);
    if (IsSettling)
      return;
    for (IsSettling = true; Unsettled.Count;) {
      CountedBlock &Next = *Unsettled.Elements[--Unsettled.Count];
      if (!Next.IsForeign && !Next.Own && (!Next.ForPointers || !Next.Outgoing))
        remove(Next);
      if (!--Next.Users && !Next.references() && !Next.Incoming)
        forget(Next);
    }
    IsSettling = false;
  }

  HollowBlocks &Hollow;

private:
  // Removing a block may free the one that points to it, along a list too long for the stack.
  mutable Vector<CountedBlock *> Unsettled{};
  mutable bool IsSettling = false;

  static Link *findLink(CountedBlock &Holder, CountedBlock *Array) {
    const Link Key{&Holder, Array};
    return Link::at(tfind(&Key, &Holder.Outgoing, Link::compare));
  }

  static void cut(Link &Old) {
    tdelete(&Old, &Old.Holder->Outgoing, Link::compare);
    if (Old.Array)
      tdelete(&Old, &Old.Array->Incoming, Link::compare);
    free(&Old);
  }

  void cutOutgoing(CountedBlock &Block) const {
    while (Link *Any = Link::at(Block.Outgoing)) {
      CountedBlock *Array = Any->Array;
      cut(*Any);
      if (Array && Array->IsForeign)
        settle(*Array);
    }
  }
};

} // namespace
