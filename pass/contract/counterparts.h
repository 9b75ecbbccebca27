// The directory of counterparts, which host/counterparts.cpp writes and device/counterparts.cpp reads.
#pragma once

#include "contract.h"

namespace counterparts {

using Word = __UINT64_TYPE__;

// Of a hash table with linear probing, which does not wrap around. `Host` is 0 in a free one.
struct alignas(16) Entry {
  Word Host, Device;
};
// The device has no counterpart, and the rest of `Device` is the address of a name to print.
constexpr Word IsName = Word(1) << 63;

// A kernel may run while a library adds to it. So the range only grows, and one word has all that concerns the table.
struct alignas(16) Directory {
  // Every host address in the table lies in this range.
  Word First, End;
  // Its address, with the shift for `firstPlace` in the low bits.
  Word Table;
};
static_assert(sizeof(Directory) == contract::DIRECTORY_BYTES);
constexpr Word ShiftBits = 31;

[[gnu::always_inline]] inline unsigned firstPlace(Word Address, unsigned Shift) {
  return unsigned(Address) / 8 * 0x9e3779b1 >> Shift;
}

} // namespace counterparts
