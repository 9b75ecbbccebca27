// Products and quotients of `_Complex` numbers. Clang calls these, but only its own <complex.h> defines them.
#pragma once

namespace {

template <class T> struct Parts {
  T real, imaginary;

  bool is_infinite() const { return __builtin_isinf(real) || __builtin_isinf(imaginary); }
  bool is_finite() const { return __builtin_isfinite(real) && __builtin_isfinite(imaginary); }
  bool is_lost() const { return real != real && imaginary != imaginary; }
  Parts scaled(T factor) const { return {real * factor, imaginary * factor}; }
  Parts conjugate() const { return {real, -imaginary}; }
  Parts times(Parts other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
  // The same direction with no NaN, and with 1 for an infinity.
  Parts direction() const {
    const auto part = [&](T x) {
      return T(__builtin_copysign(is_infinite() ? __builtin_isinf(x) != 0 : x == x ? x : 0, x));
    };
    return {part(real), part(imaginary)};
  }
};

// C keeps an infinity infinite, where the plain formulas give two NaNs.
template <class T> Parts<T> complex_product(Parts<T> x, Parts<T> y) {
  const Parts<T> plain = x.times(y), safe = x.direction().times(y.direction());
  const bool overflows = x.is_infinite() || y.is_infinite() || !safe.is_finite();
  return plain.is_lost() && overflows ? safe.scaled(__builtin_inff()) : plain;
}

// The exponent of a power of two that is near the larger part, and whose inverse is normal too.
inline long exponent_of(Parts<double> z) {
  const double size = __builtin_fmax(__builtin_fabs(z.real), __builtin_fabs(z.imaginary));
  const long exponent = (__builtin_bit_cast(long, size) >> 52) - 1023;
  return exponent < -1022 ? -1022 : exponent > 1022 ? 1022 : exponent;
}
inline double power_of_two(long exponent) { return __builtin_bit_cast(double, (exponent + 1023) << 52); }

inline Parts<double> complex_quotient(Parts<double> x, Parts<double> y) {
  // Powers of two keep the products in range, and change no digit.
  const long shift = exponent_of(x) - exponent_of(y);
  const Parts<double> near = y.scaled(power_of_two(-exponent_of(y)));
  const Parts<double> top = x.scaled(power_of_two(-exponent_of(x))).times(near.conjugate());
  const double norm = near.real * near.real + near.imaginary * near.imaginary;
  const Parts<double> plain = Parts<double>{top.real / norm, top.imaginary / norm}
                                  .scaled(power_of_two(shift / 2))
                                  .scaled(power_of_two(shift - shift / 2));
  if (!plain.is_lost())
    return plain;
  if (y.real == 0 && y.imaginary == 0)
    return x.scaled(__builtin_copysign(__builtin_inf(), y.real));
  const Parts<double> safe = x.direction().times(y.direction().conjugate());
  return x.is_infinite() && y.is_finite()   ? safe.scaled(__builtin_inf())
         : y.is_infinite() && x.is_finite() ? safe.scaled(0)
                                            : plain;
}

} // namespace

extern "C" {
SUPPLIED _Complex double __muldc3(double a, double b, double c, double d) {
  const Parts<double> result = complex_product<double>({a, b}, {c, d});
  return {result.real, result.imaginary};
}
SUPPLIED _Complex float __mulsc3(float a, float b, float c, float d) {
  const Parts<float> result = complex_product<float>({a, b}, {c, d});
  return {result.real, result.imaginary};
}
SUPPLIED _Complex double __divdc3(double a, double b, double c, double d) {
  const Parts<double> result = complex_quotient({a, b}, {c, d});
  return {result.real, result.imaginary};
}
SUPPLIED _Complex float __divsc3(float a, float b, float c, float d) {
  const Parts<double> result = complex_quotient({a, b}, {c, d});
  return {float(result.real), float(result.imaginary)};
}
}
