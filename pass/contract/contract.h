// The constants of constants.def, for C++.
#pragma once

namespace contract {
using u32 = unsigned;
using u64 = unsigned long;
using i64 = long;

#define AGREED(T, NAME, VALUE) constexpr T NAME = VALUE;
#include "constants.def"
#undef AGREED
} // namespace contract
