// A reduction type that owns device heap memory: a byte copy outlives its owner.
#include <cstdio>
#include <cstdlib>

constexpr int bins = 4;
struct Counts {
  long *v;
  Counts() : v(static_cast<long *>(malloc(bins * sizeof(long)))) {
    for (int b = 0; b < bins; b++)
      v[b] = 0;
  }
  Counts(const Counts &o) : Counts() { add(o); }
  Counts &operator=(const Counts &o) {
    for (int b = 0; b < bins; b++)
      v[b] = o.v[b];
    return *this;
  }
  ~Counts() {
    for (int b = 0; b < bins; b++)
      v[b] = -1000000;
    free(v);
  }
  void add(const Counts &o) {
    for (int b = 0; b < bins; b++)
      v[b] += o.v[b];
  }
};
#pragma omp declare reduction(add:Counts : omp_out.add(omp_in)) initializer(omp_priv = Counts())

int main() {
  const long n = 100000;
  alignas(Counts) char raw[sizeof(Counts)];
  Counts &total = *reinterpret_cast<Counts *>(raw);
  long got[bins];
#pragma omp target data map(alloc : total)
  {
#pragma omp target map(alloc : total)
    {
      total.v = static_cast<long *>(malloc(bins * sizeof(long)));
      for (int b = 0; b < bins; b++)
        total.v[b] = 0;
    }
#pragma omp target teams distribute parallel for reduction(add : total) num_teams(40) thread_limit(128)
    for (long i = 0; i < n; i++)
      total.v[i % bins] += 1;
#pragma omp target map(alloc : total) map(from : got)
    for (int b = 0; b < bins; b++)
      got[b] = total.v[b];
  }
  bool ok = true;
  for (long g : got)
    ok &= g == n / bins;
  std::printf("%s got %ld, want %ld\n", ok ? "PASS" : "FAIL", got[0], n / bins);
  return !ok;
}
