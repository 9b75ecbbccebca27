// Floating-point arrays that a warp shares. The weights are exact, except where only repeating is checked.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <vector>

#define TEXT(...) #__VA_ARGS__
// Runs the loop on the device and then on the host, and compares what it leaves in `a` and `b`.
#define CHECK(NAME, CLAUSES, ...)                                                                                      \
  {                                                                                                                    \
    std::vector<T> got_a(bins + 1, 2), want_a = got_a;                                                                 \
    std::vector<U> got_b(bins + 1, 3), want_b = got_b;                                                                 \
    T *a = got_a.data();                                                                                               \
    U *b = got_b.data();                                                                                               \
    _Pragma(TEXT(omp target teams distribute parallel for CLAUSES)) for (int i = 0; i < n; i++) { __VA_ARGS__; }       \
    a = want_a.data(), b = want_b.data();                                                                              \
    for (int i = 0; i < n; i++) {                                                                                      \
      __VA_ARGS__;                                                                                                     \
    }                                                                                                                  \
    if (got_a != want_a || got_b != want_b)                                                                            \
      wrong++, std::printf("FAIL %s, %d bins, %d iterations\n", NAME, bins, n);                                        \
  }

int wrong;
inline unsigned hash(unsigned i) { return (i * 2654435761u >> 9) ^ (i * 40503u >> 3); }

template <class T, class U, int bins> void fixed(int n) {
  CHECK("plain", reduction(+ : a [0:bins]), a[hash(i) % bins] += i % 7)
  CHECK("branches", reduction(+ : a [0:bins]) reduction(max : b [0:bins]) num_teams(3) thread_limit(50),
        const int k = hash(i) % bins;
        if (i % 3 == 0) a[k] -= 0.5 * (i % 5); else if (i % 3 == 1) b[k] = std::max(b[k], U(i % 1000)); else continue;
        a[bins - 1]++)
}

void sections(int n, int bins) {
  using T = double;
  using U = long;
  CHECK("one bin", reduction(+ : a [1:bins]), a[bins] += 0.25)
  CHECK("beside counts", reduction(+ : a [0:bins], b [0:bins]) thread_limit(256), const int k = hash(i) % bins;
        a[k] += i % 9; b[k]++)
  // The lanes come to each update in different iterations.
  CHECK("inner loop", reduction(max : a [0:bins]), const T v = i;
        for (int j = 0; j < hash(i) % 4; j++) a[hash(i + j) % bins] = std::max(a[hash(i + j) % bins], v);
        if (i % 2) a[i % bins] = std::max(a[i % bins], v + 5))
}

// One thread's count in a cell passes 2^32.
void counts(int n, int bins) {
  using T = double;
  using U = double;
  CHECK("counts", reduction(+ : a [0:bins], b [0:bins]), const int k = hash(i) % bins; a[k]++;
        if (i % 3) b[k] += 2, a[i % bins] += 5)
  n *= 8;
  CHECK("large counts", reduction(+ : a [0:bins]) num_teams(1) thread_limit(1), a[i % 64 ? 0 : bins - 1] += 65536)
}

// A lane's batch has several updates of one cell, and a NaN among them.
void ownRepeats(int n) {
  using T = float;
  using U = double;
  constexpr int bins = 40;
  CHECK("own repeats", reduction(+ : a [0:bins]) reduction(max : b [0:bins]) num_teams(2), const int k = hash(i) % 3;
        const U v = i % 5 ? i : __builtin_nan(""); if (i % 7) a[k] += i % 4; if (v > b[k]) b[k] = v)
}

// Two arrays have the same index in some warps only, and elements of different sizes.
void sameIndex(int n) {
  using T = double;
  using U = float;
  constexpr int bins = 300;
  CHECK("same index", reduction(+ : a [0:bins], b [0:bins]) num_teams(2), const int k = hash(i) % bins; a[k] += i % 5;
        if (i % 200) b[i % 150 ? k : k / 2] += i % 3)
}

// These are exact only if no other iteration's term comes between an iteration's own.
void cancelling() {
  float ratios[512], sums[512] = {};
  std::fill_n(ratios, 512, 1);
#pragma omp target teams distribute parallel for reduction(* : ratios) reduction(+ : sums)
  for (int i = 0; i < 640; i++) {
    const int k = i / 64;
    ratios[k] *= 0x1p40f, ratios[k] *= 0x1p-40f;
    sums[k] += 0x1p23f + 5, sums[k] -= 0x1p23f;
  }
  if (ratios[9] != 1 || sums[9] != 320)
    wrong++, std::printf("FAIL cancelling terms give %g and %g\n", ratios[9], sums[9]);
}

// With 32 warps a team has room for one copy only, at which they take turns.
void longSection(int n, int bins) {
  using T = double;
  using U = char;
  CHECK("long", reduction(+ : a [0:bins]) num_teams(2) thread_limit(1024), a[hash(i) % 50 * (bins / 50)] += i % 3)
}

void manyTeams(int n) {
  using T = float;
  using U = float;
  constexpr int bins = 5;
  CHECK("many teams", reduction(min : a [0:bins]) reduction(* : b [0:bins]) num_teams(2400) thread_limit(2),
        if (-T(i) < a[i % bins]) a[i % bins] = -T(i);
        b[hash(i) % bins] *= i % 500 ? 1 : 2)
}

void repeats(int n) {
  double first[100];
  for (int round = 0; round < 4; round++) {
    double sums[100] = {};
#pragma omp target teams distribute parallel for reduction(+ : sums)
    for (int i = 0; i < n; i++)
      if (hash(i) % 3)
        sums[hash(i + 1) % 100] += 1e9 / (hash(i) + 1.0);
    if (round == 0)
      std::memcpy(first, sums, sizeof sums);
    else if (std::memcmp(first, sums, sizeof sums))
      wrong++, std::puts("FAIL a sum does not repeat");
  }
}

int main() {
  for (const int n : {0, 1, 33, 9001}) {
    fixed<double, float, 256>(n);
    fixed<float, int, 7>(n);
    for (const int bins : {1, 300, 3000})
      sections(n, bins), counts(n, bins);
    ownRepeats(n);
    sameIndex(n);
  }
  longSection(3000, 530000);
  manyTeams(5000);
  cancelling();
  repeats(6000);
  if (!wrong)
    std::puts("PASS");
  return wrong != 0;
}
