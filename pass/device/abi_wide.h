// Conversions between floating point and 128-bit integers, which come and go in halves.
#pragma once

namespace {

using u128 = unsigned __int128;

template <class Float> Float from_wide(size_t low, size_t high, bool is_signed) {
  const bool is_negative = is_signed && long(high) < 0;
  const u128 bits = u128(high) << 64 | low, size = is_negative ? -bits : bits;
  const int shift = size >> 64 ? 64 - __builtin_clzl(size_t(size >> 64)) : 0;
  // The lowest bit stands for all that is shifted out, so that the one rounding is right.
  const size_t top = size_t(size >> shift) | ((size & ((u128(1) << shift) - 1)) != 0);
  const Float value = Float(top) * Float(size_t(1) << shift / 2) * Float(size_t(1) << (shift - shift / 2));
  return is_negative ? -value : value;
}

} // namespace

extern "C" {
SUPPLIED double __warpfold_wide_to_double(size_t low, size_t high, int is_signed) {
  return from_wide<double>(low, high, is_signed);
}
SUPPLIED float __warpfold_wide_to_float(size_t low, size_t high, int is_signed) {
  return from_wide<float>(low, high, is_signed);
}

SUPPLIED size_t __warpfold_wide_half(double value, int is_high) {
  const double size = __builtin_fabs(value);
  const size_t high = size_t(size * 0x1p-64);
  const u128 bits = u128(high) << 64 | size_t(size - double(high) * 0x1p64);
  return size_t((value < 0 ? -bits : bits) >> (is_high ? 64 : 0));
}
}
