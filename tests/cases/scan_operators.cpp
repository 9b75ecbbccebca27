// Built-in and user-defined operators, some of which do not commute, against the same loops run in order on the host.
// warpfold-check: levels "-O0 -g" "-O3"
#include <complex>
#include <cstdio>
#include <vector>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

// x -> scale * x + shift. Composing these does not commute.
struct Affine {
  unsigned scale, shift;
  bool operator==(const Affine &other) const { return scale == other.scale && shift == other.shift; }
};
static Affine then(Affine first, Affine second) {
  return {first.scale * second.scale, first.shift * second.scale + second.shift};
}
#pragma omp declare reduction(then:Affine : omp_out = then(omp_out, omp_in)) initializer(omp_priv = Affine{1, 0})

// The most recent letters. Three bytes, with no alignment.
struct Tail {
  char letters[3];
  void append(const Tail &other) {
    for (char letter : other.letters)
      if (letter)
        letters[0] = letters[1], letters[1] = letters[2], letters[2] = letter;
  }
  bool operator==(const Tail &other) const { return !__builtin_memcmp(letters, other.letters, 3); }
};
#pragma omp declare reduction(append:Tail : omp_out.append(omp_in)) initializer(omp_priv = Tail{})

// Too large for registers. With no initializer clause, private copies start as zero.
struct Counts {
  int bins[100];
  void add(const Counts &other) {
    for (int k = 0; k < 100; k++)
      bins[k] += other.bins[k];
  }
  bool operator==(const Counts &other) const { return !__builtin_memcmp(bins, other.bins, sizeof bins); }
};
#pragma omp declare reduction(add:Counts : omp_out.add(omp_in))

using Complex = std::complex<double>;
#pragma omp declare reduction(+ : Complex : omp_out += omp_in)
#pragma omp declare reduction(latest:long : omp_out = omp_in ? omp_in : omp_out) initializer(omp_priv = 0)

static int failures;

template <class T> struct Row {
  T value;
};

#define CHECK(T, op, start, length, update)                                                                            \
  for (const int threads : {33, 64}) {                                                                                 \
    const int n = length;                                                                                              \
    std::vector<Row<T>> after(n), before(n);                                                                           \
    Row<T> *inclusive = after.data(), *exclusive = before.data(), totals[2];                                           \
    PRAGMA(omp target teams num_teams(1) thread_limit(threads) map(from : inclusive[:n], exclusive[:n], totals)) {     \
      T x = start;                                                                                                     \
      PRAGMA(omp parallel for reduction(inscan, op : x))                                                               \
      for (int i = 0; i < n; i++) {                                                                                    \
        update;                                                                                                        \
        PRAGMA(omp scan inclusive(x))                                                                                  \
        inclusive[i].value = x;                                                                                        \
      }                                                                                                                \
      totals[0].value = x;                                                                                             \
      x = start;                                                                                                       \
      PRAGMA(omp parallel for reduction(inscan, op : x))                                                               \
      for (int i = 0; i < n; i++) {                                                                                    \
        exclusive[i].value = x;                                                                                        \
        PRAGMA(omp scan exclusive(x))                                                                                  \
        update;                                                                                                        \
      }                                                                                                                \
      totals[1].value = x;                                                                                             \
    }                                                                                                                  \
    T x = start;                                                                                                       \
    int bad = 0;                                                                                                       \
    for (int i = 0; i < n; i++) {                                                                                      \
      bad += !(exclusive[i].value == x);                                                                               \
      update;                                                                                                          \
      bad += !(inclusive[i].value == x);                                                                               \
    }                                                                                                                  \
    bad += !(totals[0].value == x) + !(totals[1].value == x);                                                          \
    if (bad)                                                                                                           \
      std::printf(#op " on " #T ", %d threads: %d values wrong\n", threads, bad);                                      \
    failures += bad;                                                                                                   \
  }

int main() {
  CHECK(int, max, -5, 700, x = x > i * 37 % 701 - 100 ? x : i * 37 % 701 - 100)
  CHECK(float, min, 900.f, 700, x = x < 1000 - i + i % 7 * 9 ? x : 1000 - i + i % 7 * 9)
  CHECK(double, +, 0.5, 700, x += i % 13 * 0.25)
  CHECK(unsigned long, *, 3, 700, x *= 2 * i + 1)
  CHECK(unsigned char, ^, 1, 700, x ^= i * 7)
  CHECK(bool, &&, true, 700, x = x && i != 555)
  CHECK(long, latest, -1, 700, x = i % 97 == 50 ? i : x)
  CHECK(Complex, +, Complex(1, 2), 300, x += Complex(i, -2 * i))
  CHECK(Affine, then, (Affine{3, 4}), 700, x = then(x, Affine{2u * i + 1, 5u * i}))
  CHECK(Tail, append, (Tail{{0, 0, '!'}}), 300, x.append(Tail{{0, 0, char('a' + i % 26)}}))
  CHECK(Counts, add, (Counts{{4}}), 70, x.bins[i * 7 % 100] += i)
  std::printf("%s\n", failures ? "FAIL" : "PASS");
  return failures != 0;
}
