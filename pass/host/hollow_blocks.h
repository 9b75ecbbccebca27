// The blocks of device memory that hold a structure's pointers, although the program has not mapped the structure.
//
// To OpenMP, `map(s.p[0:n])` maps only the array. Clang also allocates `s` from the first such pointer to the last, or
// all of it if it has a base class. libomptarget then takes the members in that block for present, and copies none.
//
// A block has a record only within a `target data` region. At other times a file that was built without the plugin may
// unmap it, and map the structure in its place.
#pragma once

#include "range_tree.h"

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

INLINE bool transfer(void *To, const void *From, u64 Bytes, int ToDevice, int FromDevice) {
  return To && From && !omp_target_memcpy(To, From, Bytes, 0, 0, ToDevice, FromDevice);
}

struct HollowBlock : MappedRange {
  // The `target data` regions that hold it.
  u64 Regions;

  // What the block's other bytes hold on the device, and the host's value of each pointer when it was attached.
  char *image() { return reinterpret_cast<char *>(this + 1); }
  char *isPointer() { return image() + bytes(); }

  // Where a pointer with this value was attached, at `Own` if there, since a program may swap its pointers. Past the
  // block if nowhere.
  u64 placeOfPointer(const char *Value, u64 Own) {
    const auto isAt = [&](u64 At) { return isPointer()[At] && !__builtin_memcmp(image() + At, Value, PointerBytes); };
    u64 At = isAt(Own) ? Own : 0;
    while (At < bytes() && !isAt(At))
      At += isPointer()[At] ? PointerBytes : 1;
    return At;
  }

  // Visits each run of pointers, and each of other bytes, that lies in a range.
  template <class Visitor> void forEachRun(Range Within, const Visitor &visit) {
    char *const Last = End < Within.End ? End : Within.End;
    for (char *Run = Begin > Within.Begin ? Begin : Within.Begin, *Stop; Run < Last; Run = Stop) {
      const bool IsPointer = isPointer()[Run - Begin];
      for (Stop = Run; Stop < Last && isPointer()[Stop - Begin] == IsPointer;)
        Stop++;
      visit(Range{Run, Stop}, IsPointer);
    }
  }

  // Gives a run new bytes on the device, unless `Known` says that it has them.
  void send(Range Run, const char *New, char *Known) const {
    if (__builtin_memcmp(Known, New, Run.bytes()) &&
        transfer(omp_get_mapped_ptr(Run.Begin, Device), New, Run.bytes(), Device, omp_get_initial_device()))
      __builtin_memcpy(Known, New, Run.bytes());
  }
};

} // namespace

extern "C" {
[[gnu::weak]] struct {
  SharedTree Blocks;
  void *StandIns;
} __warpfold_hollow_blocks_v1;
}

namespace {

struct HollowBlocks : RangeTree<HollowBlock> {
  explicit HollowBlocks(int Device) : RangeTree(__warpfold_hollow_blocks_v1.Blocks, Device) {}

  static bool areNone() { return !__atomic_load_n(&__warpfold_hollow_blocks_v1.Blocks.Root, __ATOMIC_RELAXED); }

  HollowBlock *add(Range Bytes) const {
    HollowBlock *Block = RangeTree::add(Bytes, 2 * Bytes.bytes());
    if (Block)
      __builtin_memcpy(Block->image(), Bytes.Begin, Bytes.bytes());
    return Block;
  }
};

} // namespace
