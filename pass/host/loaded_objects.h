// Reads the program and the libraries that the dynamic linker has loaded.
#pragma once

#include "map_list.h"

namespace {

// The test runs under a lock of the dynamic linker.
template <class Test> bool anyLoadedObject(Test holds) {
  return dl_iterate_phdr(
      [](LoadedObject *Object, u64, void *Data) -> int { return (*static_cast<Test *>(Data))(*Object); }, &holds);
}

template <class Test> bool anySegment(const LoadedObject &Object, u32 Type, const Test &holds) {
  for (const Segment *S = Object.Segments; S != Object.Segments + Object.Count; S++)
    if (char *Begin = reinterpret_cast<char *>(Object.Base + S->Address);
        S->Type == Type && holds(Range{Begin, Begin + S->Bytes}))
      return true;
  return false;
}

INLINE bool holdsAddress(const LoadedObject &Object, const void *Address) {
  return anySegment(Object, LoadedSegment, [&](Range Bytes) { return Bytes.Begin <= Address && Address < Bytes.End; });
}

} // namespace
