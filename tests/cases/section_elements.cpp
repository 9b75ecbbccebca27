// Array sections of run-time length with each operator, and with objects that notice a byte copy.
// warpfold-check: flags -latomic
#include "parts/check.h"
#include "parts/tracked.h"
#include <algorithm>
#include <memory>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define TRY(T, OPERATOR, START, UPDATE)                                                                                \
  {                                                                                                                    \
    const auto owner = std::make_unique<T[]>(2 * n);                                                                   \
    T *const a = owner.get(), *const want = a + n;                                                                     \
    std::fill_n(a, 2 * n, START);                                                                                      \
    const auto update = [](T &x, int i) { UPDATE; };                                                                   \
    for (int i = 0; i < 200; i++)                                                                                      \
      update(want[i % n], i);                                                                                          \
    PRAGMA(omp target teams distribute parallel for map(a[:n]) reduction(OPERATOR : a[:n]) num_teams(3))               \
    for (int i = 0; i < 200; i++) {                                                                                    \
      T &x = a[i % n];                                                                                                 \
      UPDATE;                                                                                                          \
    }                                                                                                                  \
    CHECK(std::equal(a, want, want), true);                                                                            \
  }

using Wide = Tracked<3, 64>;
#pragma omp declare reduction(+ : Wide : omp_out.add(omp_in))

struct Plain {
  long sum;
  long Plain::*member;
};
#pragma omp declare reduction(+ : Plain : omp_out.sum += omp_in.sum)

struct Scaled {
  long sum, factor;
};
#pragma omp declare reduction(+ : Scaled : omp_out.sum += omp_in.sum * omp_in.factor / omp_out.factor)                 \
    initializer(omp_priv = Scaled{0, omp_orig.factor})

int main(int argc, char **) {
  const int n = 12 + argc;
  TRY(long, +, 3, x += long(i) << 31)
  TRY(unsigned, ^, 3, x ^= i * 77)
  TRY(unsigned long, &, ~0ul, x &= ~(1ul << i % 64))
  TRY(unsigned char, |, 1, x |= 1 << i % 7)
  TRY(short, +, 3, x += i)
  TRY(int, *, 3, x *= i % 11 ? 1 : 2)
  TRY(float, max, 150, x = x < i ? i : x)
  TRY(int, min, 4, x = std::min(x, i))
  TRY(bool, ||, false, x = x || i == 77)
  TRY(bool, &&, true, x = x && i != 77)
  TRY(_Complex float, +, 1, x += i)

  Wide wide[5], single;
  Plain plain[5] = {};
  Scaled scaled[5] = {{0, 2}, {0, 3}, {0, 4}, {0, 5}, {0, 6}};
  const int m = n - 9;
#pragma omp target teams distribute parallel for map(wide, plain, scaled) num_teams(10) thread_limit(9)                \
    reduction(+ : wide[1 : m], single, plain[ : m], scaled[ : m])
  for (int i = 0; i < 400; i++) {
    wide[1 + i % m].value[2]++, single.value[0]++;
    plain[i % m].sum += plain[i % m].member == nullptr;
    scaled[i % m].sum += scaled[i % m].factor;
  }
  CHECK(wide[4].value[2], 100);
  CHECK(single.value[0], 400);
  CHECK(plain[3].sum, 100);
  CHECK(scaled[3].sum, 500);
  CHECK(trackedProblems(), 0);
  return verdict();
}
