// A search tree of records about mapped ranges of host memory.
#pragma once

#include "map_list.h"
#include "vector.h"

namespace {

struct MappedRange : Range {
  int Device;
};

INLINE Range allMemory() { return {nullptr, reinterpret_cast<char *>(~u64(0))}; }

// One device's part of a tree.
template <class Record> class RangeTree {
public:
  RangeTree(void *&Root, int Device) : Device(Device), Root(Root) {}

  // Any that overlaps the range.
  Record *find(Range Bytes) const {
    const MappedRange Key{Bytes, Device};
    void *Node = Root && !Bytes.isEmpty() ? tfind(&Key, &Root, compare) : nullptr;
    return Node ? *static_cast<Record **>(Node) : nullptr;
  }

  // The visitor may forget any record.
  template <class Visitor> void forEach(Range Bytes, const Visitor &visit) const {
    while (Record *First = find(Bytes)) {
      while (Record *Earlier = find({Bytes.Begin, First->Begin}))
        First = Earlier;
      Bytes.Begin = First->End, visit(*First);
    }
  }

  // The range must overlap no other. The record is zeroed, and so are `Extra` bytes after it.
  Record *add(Range Bytes, u64 Extra = 0) const {
    auto *New = static_cast<Record *>(orAbort(calloc(1, sizeof(Record) + Extra)));
    static_cast<MappedRange &>(*New) = {Bytes, Device};
    orAbort(tsearch(New, &Root, compare));
    return New;
  }

  void forget(Record &Old) const { tdelete(&Old, &Root, compare), free(&Old); }

  int Device;

private:
  void *&Root;

  static int compare(const void *Left, const void *Right) {
    const auto &A = *static_cast<const MappedRange *>(Left), &B = *static_cast<const MappedRange *>(Right);
    return A.Device != B.Device ? A.Device - B.Device : A.overlaps(B) ? 0 : A.Begin < B.Begin ? -1 : 1;
  }
};

} // namespace
