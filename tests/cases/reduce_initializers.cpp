// The ways in which a private copy gets its first value.
#include "parts/check.h"
#include <cstdlib>

// Each copy takes its length from the original.
struct Bins {
  int length;
  long *count;
  explicit Bins(int length) : length(length), count(static_cast<long *>(malloc(length * sizeof(long)))) {
    for (int k = 0; k < length; k++)
      count[k] = 0;
  }
  Bins(const Bins &) = delete;
  ~Bins() { free(count); }
  void add(const Bins &other) {
    for (int k = 0; k < length; k++)
      count[k] += other.count[k];
  }
};
#pragma omp declare reduction(+ : Bins : omp_out.add(omp_in)) initializer(omp_priv(omp_orig.length))

// With no initializer, OpenMP zeroes what a constructor does not set.
struct Plain {
  long a, b;
};
struct Half {
  long set = 0, unset;
};
#pragma omp declare reduction(+ : Plain : omp_out.a += omp_in.a, omp_out.b += omp_in.b)
#pragma omp declare reduction(+ : Half : omp_out.set += omp_in.set, omp_out.unset += omp_in.unset)

struct Least {
  int value;
  int *at;
};
inline void start(Least *least, const Least *original) { *least = {original->value, &least->value}; }
#pragma omp declare reduction(min:Least : omp_out.value = *omp_in.at < omp_out.value ? *omp_in.at : omp_out.value)     \
    initializer(start(&omp_priv, &omp_orig))

int main() {
  long last = 0;
#pragma omp target map(from : last)
  {
    Bins bins(5);
#pragma omp parallel for reduction(+ : bins)
    for (int i = 0; i < 1000; i++)
      bins.count[i % bins.length]++;
    last = bins.count[4];
  }
  CHECK(last, 200);

  Plain plain{1, 2}, pair[2] = {};
  Half half{3, 4};
#pragma omp target teams distribute parallel for reduction(+ : plain, pair, half) num_teams(5)
  for (int i = 0; i < 1000; i++)
    plain.a++, plain.b += 2, pair[i % 2].b++, half.set++, half.unset++;
  CHECK(plain.a, 1001);
  CHECK(plain.b, 2002);
  CHECK(pair[1].b, 500);
  CHECK(half.unset, 1004);

  Plain again{};
#pragma omp target parallel map(again)
  for (int round = 0; round < 3; round++) {
#pragma omp for reduction(+ : again)
    for (int i = 0; i < 500; i++)
      again.a++;
  }
  CHECK(again.a, 1500);

  Least least{900, nullptr};
#pragma omp target teams distribute parallel for reduction(min : least) num_teams(5)
  for (int i = 0; i < 1000; i++)
    if (1017 - i < *least.at)
      *least.at = 1017 - i;
  CHECK(least.value, 18);
  return verdict();
}
