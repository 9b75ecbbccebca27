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

// Whether the name of one of its dynamic symbols has this part.
INLINE bool hasDynamicName(const LoadedObject &Object, const char *Part) {
  return anySegment(Object, DynamicSegment, [&](Range Tags) {
    u64 Names = 0, Bytes = 0;
    for (const u64 *Tag = reinterpret_cast<u64 *>(Tags.Begin); *Tag; Tag += 2)
      Names = *Tag == DynamicNames ? Tag[1] : Names, Bytes = *Tag == DynamicNamesBytes ? Tag[1] : Bytes;
    // The dynamic linker relocates the address only where the segment is writable.
    Names += holdsAddress(Object, reinterpret_cast<char *>(Names)) ? 0 : Object.Base;
    return memmem(reinterpret_cast<char *>(Names), Bytes, Part, __builtin_strlen(Part)) != nullptr;
  });
}

} // namespace
