// The blocks of device memory that hold a structure's pointers, although the program has not mapped the structure.
//
// To OpenMP, `map(s.p[0:n])` maps only the array. Clang also allocates `s` from the first such pointer to the last, or
// all of it if it has a base class. libomptarget then takes the members in that block for present, and copies none.
#pragma once

#include "map_list.h"

namespace {

// Whether a clause has mapped this address, or a later part of its variable. That is how libomptarget translates a
// pointer, and as a member the entry takes no reference.
INLINE bool hasMappedPart(char *Address, int Device) {
  char *Answer = Address;
  i64 Size = 0, Type = contract::MAP_RETURN | contract::MAP_IMPLICIT | i64(1) << contract::MAP_PARENT_SHIFT;
  __tgt_target_data_begin_mapper(nullptr, Device, 1, &Answer, &Address, &Size, &Type, nullptr, nullptr);
  return Answer && Answer != Address;
}

// libomptarget enters a program's or a library's `declare target` variables in its table only at the next construct.
INLINE bool isPresentAtLast(char *Address, int Device) {
  void *Information[4];
  return omp_target_is_present(Address, Device) ||
         ((!dladdr || dladdr(Address, &Information)) &&
          (hasMappedPart(Address, Device), omp_target_is_present(Address, Device)));
}

struct HollowBlock : Range {
  int Device;

  // What the block's other bytes hold on the device, and the host's value of each pointer when it was attached.
  char *image() { return reinterpret_cast<char *>(this + 1); }
  char *isPointer() { return image() + bytes(); }
};

} // namespace

// A program shares this with its libraries. `Root` is that of a search tree.
extern "C" {
[[gnu::weak]] struct {
  void *Root, *StandIns;
  bool IsBusy;
} __warpfold_hollow_blocks_v1;
}

namespace {

// Holds the tree's lock. A block may be unmapped at any time, so a user checks that it is still present.
class HollowBlocks {
public:
  explicit HollowBlocks(int Device) : Device(Device) {
    while (__atomic_test_and_set(&__warpfold_hollow_blocks_v1.IsBusy, __ATOMIC_ACQUIRE))
      sched_yield();
  }
  ~HollowBlocks() { __atomic_clear(&__warpfold_hollow_blocks_v1.IsBusy, __ATOMIC_RELEASE); }

  static bool areNone() { return !__atomic_load_n(&__warpfold_hollow_blocks_v1.Root, __ATOMIC_RELAXED); }

  // Any that overlaps the range.
  HollowBlock *find(Range Bytes) const {
    const HollowBlock Key{Bytes, Device};
    void *Node = !Bytes.isEmpty() ? tfind(&Key, &__warpfold_hollow_blocks_v1.Root, compare) : nullptr;
    return Node ? *static_cast<HollowBlock **>(Node) : nullptr;
  }

  // The visitor may forget its block.
  template <class Visitor> void forEach(Range Bytes, const Visitor &visit) const {
    if (HollowBlock *Block = find(Bytes)) {
      const Range Before{Bytes.Begin, Block->Begin}, After{Block->End, Bytes.End};
      forEach(Before, visit), visit(*Block), forEach(After, visit);
    }
  }

  // It must overlap no other.
  HollowBlock *add(Range Bytes) const {
    auto *Block = static_cast<HollowBlock *>(calloc(1, sizeof(HollowBlock) + 2 * Bytes.bytes()));
    if (!Block)
      return nullptr;
    *Block = {Bytes, Device};
    __builtin_memcpy(Block->image(), Bytes.Begin, Bytes.bytes());
    tsearch(Block, &__warpfold_hollow_blocks_v1.Root, compare);
    return Block;
  }

  void forget(HollowBlock &Block) const { tdelete(&Block, &__warpfold_hollow_blocks_v1.Root, compare), free(&Block); }

  void forgetUnmapped(Range Bytes) const {
    forEach(Bytes, [&](HollowBlock &Block) {
      if (!omp_target_is_present(Block.Begin, Device))
        forget(Block);
    });
  }

  int Device;

private:
  static int compare(const void *Left, const void *Right) {
    const auto &A = *static_cast<const HollowBlock *>(Left), &B = *static_cast<const HollowBlock *>(Right);
    return A.Device != B.Device ? A.Device - B.Device : A.overlaps(B) ? 0 : A.Begin < B.Begin ? -1 : 1;
  }
};

} // namespace
