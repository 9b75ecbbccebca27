// The blocks of device memory that hold a structure's pointers, although the program has not mapped the structure.
//
// To OpenMP, `map(s.p[0:n])` maps only the array. Clang also allocates `s` from the first such pointer to the last, or
// all of it if it has a base class. libomptarget then takes the members in that block for present, and copies none.
//
// A block has a record within a `target data` region, and while its references are counted. At other times a file that
// was built without the plugin may unmap it, and map the structure in its place.
#pragma once

#include "libomptarget.h"
#include "range_tree.h"
#include "shared_records.h"

namespace {

struct HollowBlock : MappedRange {
  // The `target data` regions that hold it.
  u64 Regions;
  // Whether the counts of its references show that it is hollow.
  bool IsCounted;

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

  // Whether all its pointers lie in a range that the host still has, and none has a value that was attached.
  bool hasLostPointers(Range Live) {
    bool HasAny = false;
    for (u64 At = 0; At < bytes(); At += isPointer()[At] ? PointerBytes : 1)
      if (isPointer()[At]) {
        if (!Live.contains({Begin + At, Begin + At + PointerBytes}) || placeOfPointer(Begin + At, At) < bytes())
          return false;
        HasAny = true;
      }
    return HasAny;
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

  HollowBlock *copy() const {
    const u64 Size = sizeof *this + 2 * bytes();
    return static_cast<HollowBlock *>(__builtin_memcpy(orAbort(realloc(nullptr, Size)), this, Size));
  }

  void markPointer(char *Pointer) {
    __builtin_memcpy(image() + (Pointer - Begin), Pointer, PointerBytes);
    __builtin_memset(isPointer() + (Pointer - Begin), true, PointerBytes);
  }

  // A run that is still as in the image has no attached pointer, so a plain transfer can replace an update. That pays
  // for a small part of a block that may have many pointers.
  static constexpr u64 SmallRun = 1024;
  bool isWorthReading(Range Run) const { return Run.bytes() <= SmallRun && bytes() > SmallRun; }
  bool holds(Range Run, const char *Known) const {
    char Held[SmallRun];
    return transfer(Held, omp_get_mapped_ptr(Run.Begin, Device), Run.bytes(), omp_get_initial_device(), Device) &&
           !__builtin_memcmp(Held, Known, Run.bytes());
  }

  // Sends the host's bytes in a range, if they have changed. An update across a pointer detaches it for a moment, which
  // a running kernel may see. But each update attaches all pointers again, so a large array needs a single one.
  void refresh(Range Within) {
    constexpr u64 MostUpdates = 16;
    u64 Updates = 0;
    Range Rest{};
    forEachRun(Within, [&](Range Run, bool IsPointer) {
      char *Known = image() + (Run.Begin - Begin);
      if (IsPointer || !__builtin_memcmp(Known, Run.Begin, Run.bytes()))
        return;
      if (++Updates >= MostUpdates)
        Rest.extendTo(Run);
      else if (isWorthReading(Run) && holds(Run, Known))
        return send(Run, Run.Begin, Known);
      else
        update(Run, contract::MAP_TO, Device);
      __builtin_memcpy(Known, Run.Begin, Run.bytes());
    });
    if (!Rest.isEmpty())
      update(Rest, contract::MAP_TO, Device);
  }

  // Takes as pointers the words that differ on the device and pass a test. Gives whether all else is as in the image.
  template <class Test> bool findPointers(const Test &isAttached) {
    char *Held = static_cast<char *>(orAbort(calloc(1, bytes())));
    bool IsSame = transfer(Held, omp_get_mapped_ptr(Begin, Device), bytes(), omp_get_initial_device(), Device);
    for (u64 At = -u64(Begin) % PointerBytes; IsSame && At + PointerBytes <= bytes(); At += PointerBytes) {
      void *OnHost, *OnDevice;
      __builtin_memcpy(&OnHost, image() + At, PointerBytes), __builtin_memcpy(&OnDevice, Held + At, PointerBytes);
      if (OnHost != OnDevice && (IsSame = isAttached(At, OnHost, OnDevice)))
        markPointer(Begin + At), __builtin_memcpy(Held + At, &OnHost, PointerBytes);
    }
    IsSame = IsSame && !__builtin_memcmp(Held, image(), bytes());
    free(Held);
    return IsSame;
  }

  // Gives a block that was the program's the host's values. Launches attach pointers too, and those are the words that
  // an update leaves. A kernel may still be reading the block, so there is no update if nothing else differs.
  // `Former` is its record from when it was last hollow, if any, which saves asking about each of those pointers.
  void adopt(HollowBlock *Former) {
    if (findPointers([&](u64 At, void *OnHost, void *OnDevice) {
          if (Former && Former->isPointer()[At] && !__builtin_memcmp(Former->image() + At, &OnHost, PointerBytes))
            return true;
          return OnHost && OnDevice && omp_get_mapped_ptr(OnHost, Device) == OnDevice;
        }))
      return;
    __builtin_memset(isPointer(), false, bytes());
    update(*this, contract::MAP_TO, Device);
    findPointers([](u64, void *, void *) { return true; });
  }

  // Gives a run new bytes on the device, unless `Known` says that it has them.
  void send(Range Run, const char *New, char *Known) const {
    if (__builtin_memcmp(Known, New, Run.bytes()) &&
        transfer(omp_get_mapped_ptr(Run.Begin, Device), New, Run.bytes(), Device, omp_get_initial_device()))
      __builtin_memcpy(Known, New, Run.bytes());
  }
};

// Holds the lock of all shared records.
struct HollowBlocks : RangeTree<HollowBlock> {
  explicit HollowBlocks(int Device) : RangeTree(Shared.HollowBlocks, Device) {
    while (__atomic_test_and_set(&Shared.IsLocked, __ATOMIC_ACQUIRE))
      sched_yield();
  }
  ~HollowBlocks() { __atomic_clear(&Shared.IsLocked, __ATOMIC_RELEASE); }

  static bool areNone() { return !__atomic_load_n(&Shared.HollowBlocks, __ATOMIC_RELAXED); }

  // It replaces any that it overlaps.
  HollowBlock *add(Range Bytes) const {
    forgetAll(Bytes);
    HollowBlock *Block = RangeTree::add(Bytes, 2 * Bytes.bytes());
    __builtin_memcpy(Block->image(), Bytes.Begin, Bytes.bytes());
    return Block;
  }

  void forgetAll(Range Bytes) const {
    forEach(Bytes, [&](HollowBlock &Old) { forget(Old); });
  }

  void forgetUnmapped(Range Bytes) const {
    forEach(Bytes, [&](HollowBlock &Old) {
      if (!Old.IsCounted && !omp_target_is_present(Old.Begin, Device))
        forget(Old);
    });
  }

  // A copy of these bytes to the host then changes nothing there.
  void refreshCounted(Range Bytes) const {
    forEach(Bytes, [&](HollowBlock &Block) {
      if (Block.IsCounted)
        Block.refresh(Bytes);
    });
  }

  void stopCounting(Range Bytes) const {
    forEach(Bytes, [&](HollowBlock &Block) {
      Block.IsCounted = false;
      if (!Block.Regions)
        forget(Block);
    });
  }
};

} // namespace
