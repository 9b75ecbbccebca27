// Memory for the host runtime, which cannot count on a C++ library.
#pragma once

#include "offload.h"

namespace {

template <class Memory> INLINE Memory *orAbort(Memory *Allocated) {
  if (!Allocated)
    dprintf(2, "warpfold: out of memory\n"), __builtin_abort();
  return Allocated;
}

// It starts zeroed.
template <class Element> struct Vector {
  Element *Elements;
  u64 Count, Room;

  Element *begin() const { return Elements; }
  Element *end() const { return Elements + Count; }

  void push(Element New) {
    if (Count == Room)
      Elements = static_cast<Element *>(orAbort(realloc(Elements, (Room = 2 * Room + 8) * sizeof New)));
    Elements[Count++] = New;
  }
};

} // namespace
