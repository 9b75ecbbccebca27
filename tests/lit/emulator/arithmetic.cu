// libdevice, rounding modes, integer intrinsics and atomics.
// RUN: %emu_cuda -O1 %s -o %t
// RUN: %emu_run %t
// RUN: %emu_run WARPFOLD_EMULATOR_OPTIMIZE=always %t
#include "Inputs/expect.h"
#include <cmath>
#include <initializer_list>

#define FUNCTIONS(F) \
  F(sin)             \
  F(cos)             \
  F(tan)             \
  F(atan)            \
  F(tanh)            \
  F(asinh)           \
  F(erf)             \
  F(cbrt)            \
  F(sqrt)            \
  F(log)             \
  F(log2)            \
  F(log10)           \
  F(log1p)           \
  F(lgamma)          \
  F(floor)           \
  F(ceil)            \
  F(trunc)           \
  F(round)           \
  F(rint)            \
  F(fabs)
#define SMALL_FUNCTIONS(F) F(exp) F(exp2) F(expm1) F(asin) F(acos) F(cosh) F(tgamma)
#define BINARY_FUNCTIONS(F) F(pow) F(atan2) F(hypot) F(fmod) F(fmin) F(fmax) F(remainder)

template <class T>
struct Results {
  T value[34];
};

template <class T>
__host__ __device__ Results<T> evaluate(T x) {
#define LARGE(f) std::f(x),
#define SMALL(f) std::f(x / (x + 1)),
#define BINARY(f) std::f(x, T(0.75)),
  return {FUNCTIONS(LARGE) SMALL_FUNCTIONS(SMALL) BINARY_FUNCTIONS(BINARY)};
}

template <class T>
__global__ void agrees_with_host(T x, Results<T> want, T tolerance) {
  const Results<T> got = evaluate(x);
  for (int i = 0; i < 34; i++)
    EXPECT(std::fabs(got.value[i] - want.value[i]) <= tolerance * std::fabs(want.value[i]));
}

// The arguments keep the compiler from folding anything.
__global__ void rounding(float one, double unit, int zero) {
  const float third = 0x1.555554p-2f, above = 0x1.555556p-2f;
  EXPECT(__fdiv_rd(one, 3) == third && __fdiv_ru(one, 3) == above && __fdiv_rz(-one, 3) == -third);
  EXPECT(__frcp_rn(3 * one) == above && __frcp_rd(3 * one) == third);
  EXPECT(__fadd_ru(one, 1e-30f) == 0x1.000002p0f && __fsub_rd(one, 1e-30f) == 0x1.fffffep-1f);
  EXPECT(__fma_ru(unit, unit, 1e-300) == 0x1.0000000000001p0 && __dmul_rz(unit / 3, 3) == 0x1.fffffffffffffp-1);
  EXPECT(__dsqrt_rd(2 * unit) == 0x1.6a09e667f3bccp0 && __dsqrt_ru(2 * unit) == 0x1.6a09e667f3bcdp0);
  EXPECT(__fsqrt_ru(4 * one) == 2 && __fsqrt_rd(4 * one) == 2 && __fsqrt_ru(2 * one) == 0x1.6a09e8p0f);
  EXPECT(__float2int_rn(2.5f * one) == 2 && __float2int_rd(-2.5f * one) == -3 && __double2ll_ru(2.1 * unit) == 3);
  EXPECT(__float2int_rz(1e20f * one) == 0x7fffffff && __float2uint_rn(-one) == 0);
  const float nan = zero / (one - 1);
  EXPECT(__float2int_rn(nan) == 0 && __double2int_rn(nan) == -0x7fffffff - 1 && __float2ull_rn(nan) == 1ull << 63);
  EXPECT(__int2float_rd(0x7fffffff + zero) == 0x1.fffffep30f && __ull2double_ru(~0ull + zero) == 0x1p64);
  EXPECT(__double2float_rd(unit / 3) == third && __saturatef(7 * one) == 1 && __saturatef(nan) == 0);
  EXPECT(fabsf(__expf(one) - 2.7182817f) < 1e-5f && fabsf(__logf(8 * one) - 2.0794415f) < 1e-5f);
  EXPECT(fabs(rsqrt(4 * unit) - 0.5) < 1e-15 && fabsf(__sinf(one) - 0.84147098f) < 1e-5f);
  EXPECT(__double2hiint(unit) == 0x3ff00000 && __hiloint2double(0x40000000, zero) == 2);
}

__global__ void integers(int one, int zero, int *sink) {
  EXPECT(__mulhi(-one << 20, 1 << 20) == -256 && __umul64hi(~0ull * one, 16) == 15);
  EXPECT(__mul24(0xffffff * one, 5) == -5 && __umul24(0x1000003 * one, 5) == 15 && __sad(one, 9, 100) == 108);
  EXPECT(__byte_perm(0x33221100 * one, 0x77665544, 0x7250) == 0x77225500);
  EXPECT(__popc(255 * one) == 8 && __clz(zero) == 32 && __ffs(8 * one) == 4 && __brev(one) == 1u << 31);
  EXPECT((__int128(one) << 100) / (__int128(3 * one) << 90) == 341);
  // C++ leaves these undefined, but on a GPU the kernel goes on.
  volatile int quotients[] = {7 / sink[1], (-0x7fffffff - one) / (sink[1] - 1)};
  EXPECT(quotients[0] == -1);
  sink[0] = 5;
  EXPECT(atomicDec((unsigned *)sink, 3) == 5 && atomicMax(sink, -one) == 3 && atomicAdd_block(sink, 2) == 3);
  EXPECT(atomicCAS_system(sink, 5, 0) == 5 && atomicAdd((float *)sink, 1.5f) == 0 && __ldg((float *)sink + 1) == 0);
}

int main() {
  for (double x : {0.3, 2.5, 77.125, 1e6, 3e22}) {
    agrees_with_host<<<1, 1>>>(x, evaluate(x), 1e-14);
    agrees_with_host<<<1, 1>>>(float(x), evaluate(float(x)), 1e-4f);
  }
  int *sink;
  cudaMalloc(&sink, 8);
  cudaMemset(sink, 0, 8);
  rounding<<<1, 1>>>(1, 1, 0);
  integers<<<1, 1>>>(1, 0, sink);
  return verdict();
}
