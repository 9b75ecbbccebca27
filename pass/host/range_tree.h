// Records about mapped ranges of host memory, which a program shares with its libraries.
#pragma once

#include "map_list.h"

// `Root` is that of a search tree.
struct SharedTree {
  void *Root;
  bool IsBusy;
};

namespace {

struct MappedRange : Range {
  int Device;
};

// Holds the tree's lock. A range may be unmapped at any time, so a user checks that it is still present.
template <class Record> class RangeTree {
public:
  RangeTree(SharedTree &Tree, int Device) : Device(Device), Tree(Tree) {
    while (__atomic_test_and_set(&Tree.IsBusy, __ATOMIC_ACQUIRE))
      sched_yield();
  }
  ~RangeTree() { __atomic_clear(&Tree.IsBusy, __ATOMIC_RELEASE); }

  // Any that overlaps the range.
  Record *find(Range Bytes) const {
    const MappedRange Key{Bytes, Device};
    void *Node = !Bytes.isEmpty() ? tfind(&Key, &Tree.Root, compare) : nullptr;
    return Node ? *static_cast<Record **>(Node) : nullptr;
  }

  // The visitor may forget its record.
  template <class Visitor> void forEach(Range Bytes, const Visitor &visit) const {
    if (Record *Found = find(Bytes)) {
      const Range Before{Bytes.Begin, Found->Begin}, After{Found->End, Bytes.End};
      forEach(Before, visit), visit(*Found), forEach(After, visit);
    }
  }

  // The range must overlap no other. The record is zeroed, and so are `Extra` bytes after it.
  Record *add(Range Bytes, u64 Extra = 0) const {
    auto *New = static_cast<Record *>(calloc(1, sizeof(Record) + Extra));
    if (New)
      static_cast<MappedRange &>(*New) = {Bytes, Device}, tsearch(New, &Tree.Root, compare);
    return New;
  }

  void forget(Record &Old) const { tdelete(&Old, &Tree.Root, compare), free(&Old); }

  void forgetUnmapped(Range Bytes) const {
    forEach(Bytes, [&](Record &Old) {
      if (!omp_target_is_present(Old.Begin, Device))
        forget(Old);
    });
  }

  int Device;

private:
  SharedTree &Tree;

  static int compare(const void *Left, const void *Right) {
    const auto &A = *static_cast<const MappedRange *>(Left), &B = *static_cast<const MappedRange *>(Right);
    return A.Device != B.Device ? A.Device - B.Device : A.overlaps(B) ? 0 : A.Begin < B.Begin ? -1 : 1;
  }
};

} // namespace
