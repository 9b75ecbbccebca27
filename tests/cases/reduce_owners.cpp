// Library and value-style classes that own memory, and sections of objects in a generic kernel.
#include "parts/check.h"
#include "parts/tracked.h"
#include <algorithm>
#include <vector>

struct Boxed {
  long *value = new long(0);
  Boxed() = default;
  Boxed(const Boxed &other) : value(new long(*other.value)) {}
  Boxed &operator=(Boxed other) {
    std::swap(value, other.value);
    return *this;
  }
  ~Boxed() { delete value; }
  Boxed &operator+=(const Boxed &other) {
    *value += *other.value;
    return *this;
  }
  friend Boxed operator+(Boxed left, const Boxed &right) { return left += right; }
};
#pragma omp declare reduction(plus:Boxed : omp_out = omp_out + omp_in)

using Counts = std::vector<int>;
inline void add(Counts &into, const Counts &from) {
  std::transform(into.begin(), into.end(), from.begin(), into.begin(), std::plus<>());
}
#pragma omp declare reduction(plus:Counts : add(omp_out, omp_in)) initializer(omp_priv = Counts(omp_orig.size()))

using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in)) initializer(omp_priv = T())

int main() {
  long got[3];
#pragma omp target map(from : got)
  {
    Boxed declared, builtIn;
    Counts counts(4);
#pragma omp parallel for reduction(plus : declared, counts) reduction(+ : builtIn)
    for (int i = 0; i < 400; i++)
      *declared.value += 1, *builtIn.value += 2, counts[i % 4]++;
    got[0] = *declared.value, got[1] = *builtIn.value, got[2] = counts[3];
  }
  CHECK(got[0], 400);
  CHECK(got[1], 800);
  CHECK(got[2], 100);

  T all[5], *part = all;
#pragma omp target teams distribute reduction(+ : part[1 : 3]) num_teams(3) map(part[0 : 5])
  for (int row = 0; row < 3; row++) {
#pragma omp parallel for reduction(+ : part[1 : 3])
    for (int i = 0; i < 300; i++)
      part[1 + i % 3].value[0]++;
  }
  CHECK(all[3].value[0], 300);
  CHECK(all[0].value[0] + all[4].value[0], 0);
  CHECK(trackedProblems(), 0);
  return verdict();
}
