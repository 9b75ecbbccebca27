// Small fixed arrays with user-written copy operations, at sizes that are not a power of two.
#include <cstdio>

template <class T, int N> struct Vec {
  T v[N];
  Vec() {
    for (int k = 0; k < N; k++)
      v[k] = 0;
  }
  Vec(const Vec &o) {
    for (int k = 0; k < N; k++)
      v[k] = o.v[k];
  }
  Vec &operator=(const Vec &o) {
    for (int k = 0; k < N; k++)
      v[k] = o.v[k];
    return *this;
  }
  void add(const Vec &o) {
    for (int k = 0; k < N; k++)
      v[k] += o.v[k];
  }
};

template <class T, int N> int wrong() {
  using V = Vec<T, N>;
#pragma omp declare reduction(add:V : omp_out.add(omp_in)) initializer(omp_priv = V())
  const int n = 20011;
  V got, want;
#pragma omp target teams distribute parallel for reduction(add : got)
  for (int i = 0; i < n; i++)
    for (int k = 0; k < N; k++)
      got.v[k] += (i + k) % 3;
  for (int i = 0; i < n; i++)
    for (int k = 0; k < N; k++)
      want.v[k] += (i + k) % 3;
  for (int k = 0; k < N; k++)
    if (got.v[k] != want.v[k]) {
      std::printf("%d x %zu bytes: element %d is %g, want %g\n", N, sizeof(T), k, double(got.v[k]), double(want.v[k]));
      return 1;
    }
  return 0;
}

int main() {
  const int bad = wrong<float, 3>() + wrong<float, 7>() + wrong<double, 5>() + wrong<unsigned short, 3>() +
                  wrong<unsigned short, 7>() + wrong<unsigned char, 3>() + wrong<unsigned char, 13>();
  std::printf("%s %d of 7 types wrong\n", bad ? "FAIL" : "PASS", bad);
  return bad;
}
