// Integer arrays under min and max, in each spelling that a team can share and in some that it cannot.
#include <algorithm>
#include <cstdio>
#include <vector>

#define TEXT(...) #__VA_ARGS__
#define CHECK(OP, LENGTH, ...)                                                                                          \
  {                                                                                                                     \
    std::vector<T> got(bins, 1000), want = got;                                                                         \
    T *h = got.data();                                                                                                  \
    _Pragma(TEXT(omp target teams distribute parallel for reduction(OP : h[0 : LENGTH]))) for (int i = 0; i < n; i++) { \
      const int k = hash(i) % LENGTH;                                                                                   \
      const T v = T(hash(i + 5)) * T(0x100000001) - T(1 << 22);                                                         \
      __VA_ARGS__;                                                                                                      \
    }                                                                                                                   \
    h = want.data();                                                                                                    \
    for (int i = 0; i < n; i++) {                                                                                       \
      const int k = hash(i) % LENGTH;                                                                                   \
      const T v = T(hash(i + 5)) * T(0x100000001) - T(1 << 22);                                                         \
      __VA_ARGS__;                                                                                                      \
    }                                                                                                                   \
    if (got != want)                                                                                                    \
      wrong++, std::printf("FAIL line %d, %zu bytes, %d bins\n", __LINE__, sizeof(T), bins);                            \
  }

int wrong;
inline unsigned hash(unsigned i) { return i * 2654435761u >> 9; }

template <class T> void extrema(int n, int bins) {
  CHECK(max, 16, h[k] = std::max(h[k], v))
  CHECK(min, bins, h[k] = std::min(T(v + hash(i)), h[k]))
  CHECK(min, 16, h[k] = h[k] < v ? h[k] : v)
  CHECK(max, bins, if (v > h[k]) h[k] = v)
}

// Each thread's last element follows its first, which only a copy of its own can show.
void readsAnother(int n) {
  constexpr int bins = 17;
  int h[bins] = {};
#pragma omp target teams distribute parallel for reduction(max : h)
  for (int i = 0; i < n; i++) {
    h[0] = std::max(h[0], i);
    h[16] = std::max(h[16], h[0]);
  }
  if (h[0] != n - 1 || h[16] != n - 1)
    wrong++, std::puts("FAIL an element as the rival");
}

int main() {
  for (const int bins : {16, 5000}) {
    extrema<int>(3000, bins);
    extrema<unsigned>(3000, bins);
    extrema<long>(3000, bins);
    extrema<unsigned long>(3000, bins);
  }
  readsAnother(3000);
  if (!wrong)
    std::puts("PASS");
  return wrong != 0;
}
