// Scans in target regions with no teams, which take the whole device: lengths around a tile, a group and a lap of the
// rings.
#include <cstdio>
#include <cstring>
#include <vector>

static int failures;

static void expect(bool ok, const char *name, long n) {
  if (!ok) {
    std::printf("%s, length %ld: wrong\n", name, n);
    failures++;
  }
}

template <class T> static T sample(long i) { return T(i * 37 % 101); }

// The variable is mapped, and the kernel is an SPMD one.
template <class T> static void inclusiveInPlace(long n) {
  std::vector<T> values(n + 1);
  for (long i = 0; i <= n; i++)
    values[i] = sample<T>(i);
  T *x = values.data(), sum = 7, want = 7;
#pragma omp target map(x[ : n + 1], sum)
#pragma omp parallel for reduction(inscan, + : sum)
  for (long i = 0; i < n; i++) {
    sum += x[i];
#pragma omp scan inclusive(sum)
    x[i] = sum;
  }
  bool ok = x[n] == sample<T>(n);
  for (long i = 0; i < n; i++)
    ok &= x[i] == (want += sample<T>(i));
  expect(ok && sum == want, "inclusive", n);
}

// The variable is local. The code after the loop runs once, and changes the mapped bound.
static void exclusiveWithSequel(const int length) {
  std::vector<int> values(length + 1);
  int *out = values.data(), n = length, runs = 0, want = 3;
#pragma omp target map(out[ : length + 1], n, runs)
  {
    int next = 3;
#pragma omp parallel for reduction(inscan, + : next)
    for (int i = 0; i < n; i++) {
      out[i] = next;
#pragma omp scan exclusive(next)
      next += i * 37 % 101;
    }
    out[n] = next;
    n += 1 << 20;
    runs++;
  }
  bool ok = runs == 1 && n == length + (1 << 20);
  for (int i = 0; i <= length; want += sample<int>(i++))
    ok &= out[i] == want;
  expect(ok, "exclusive", length);
}

// These do not commute.
template <int Rank> struct Matrix {
  unsigned at[Rank][Rank];

  static Matrix of(unsigned seed) {
    Matrix made;
    for (int row = 0; row < Rank; row++)
      for (int column = 0; column < Rank; column++)
        made.at[row][column] = (row == column) + 2 * seed * (seed + row + 3 * column);
    return made;
  }

  Matrix operator*(const Matrix &right) const {
    Matrix product = {};
    for (int row = 0; row < Rank; row++)
      for (int column = 0; column < Rank; column++)
        for (int k = 0; k < Rank; k++)
          product.at[row][column] += at[row][k] * right.at[k][column];
    return product;
  }
};
using Small = Matrix<2>;
using Large = Matrix<5>;
#pragma omp declare reduction(times:Small : omp_out = omp_out * omp_in) initializer(omp_priv = Small::of(0))
#pragma omp declare reduction(times:Large : omp_out = omp_out * omp_in) initializer(omp_priv = Large::of(0))

// A second variable shares the record, which is then not whole words.
template <class M> static void products(int n) {
  std::vector<unsigned> corners(n + 1);
  unsigned *out = corners.data();
  M product = M::of(9), want = product;
  unsigned char odd = 0;
#pragma omp target map(out[ : n], product, odd)
#pragma omp parallel for reduction(inscan, times : product) reduction(inscan, + : odd)
  for (int i = 0; i < n; i++) {
    product = product * M::of(i);
    odd += i % 2;
#pragma omp scan inclusive(product, odd)
    out[i] = product.at[0][1] + odd;
  }
  bool ok = true;
  for (int i = 0; i < n; i++) {
    want = want * M::of(i);
    ok &= out[i] == want.at[0][1] + (i + 1) / 2 % 256;
  }
  expect(ok && std::memcmp(&product, &want, sizeof want) == 0, "products", n);
}

static std::vector<float> inexactSums(int n) {
  std::vector<float> sums(n);
  float *out = sums.data(), sum = 0;
#pragma omp target map(from : out[ : n])
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < n; i++) {
    // The loop keeps the tiles small, so that there are many groups.
    for (int k = 0; k < 1 + i % 2; k++)
      sum += 1.0f / (1 + i % 977);
#pragma omp scan inclusive(sum)
    out[i] = sum;
  }
  return sums;
}

int main() {
  for (const int n : {0, 1, 4095, 4 * 4096 - 1, 4 * 4096, 33 * 4096 + 1300}) {
    inclusiveInPlace<int>(n);
    exclusiveWithSequel(n);
  }
  inclusiveInPlace<double>(70001);
  inclusiveInPlace<unsigned char>(70001);
  products<Small>(9001);
  products<Large>(39000);
  expect(inexactSums(30000) == inexactSums(30000), "repeated", 30000);
  std::puts(failures ? "FAIL" : "PASS");
  return failures != 0;
}
