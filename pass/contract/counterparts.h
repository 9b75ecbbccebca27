// The directory of counterparts, which host/counterparts.cpp writes and device/counterparts.cpp reads.
#pragma once

#include "contract.h"

namespace counterparts {

using Word = __UINT64_TYPE__;

// Of a hash table with linear probing, which does not wrap around. `Host` is 0 in a free one.
struct alignas(16) Entry {
  Word Host, Device;
};
// Set in `Host` if the device has no counterpart. `Device` is then the address of a name to print.
constexpr Word OnlyNamed = Word(1) << 63;

// A kernel may run while a library adds to it. So each word makes sense alone, and the range only grows.
struct alignas(16) Directory {
  // The low half of every host address in the table lies in this range. That rules most others out in two instructions.
  unsigned First, Length;
  // Its address, with the shift for `firstPlace` in the low bits.
  Word Table;
};
static_assert(sizeof(Directory) == contract::DIRECTORY_BYTES);
constexpr Word ShiftBits = 31;

[[gnu::always_inline]] inline unsigned firstPlace(Word Address, unsigned Shift) {
  return unsigned(Address) * 0x9e3779b1 >> Shift;
}

} // namespace counterparts
