// && and || reductions whose iterations each start from the identity, and ones that must keep their running value.
#include <cstdio>
#include <vector>

int wrong;
void expect(bool holds, const char *what, int where) {
  if (!holds)
    wrong++, std::printf("FAIL %s, with the odd one at %d\n", what, where);
}

template <class T> void flags(const int *x, int n, int odd) {
  T all = 1, any = 0, none = 1, never = 0;
#pragma omp target teams distribute parallel for reduction(&& : all, none, never) reduction(|| : any)                  \
    map(to : x[0 : n]) num_teams(2)
  for (int i = 0; i < n; i++) {
    all = all && x[i] == 0;
    any = any || x[i] != 0;
    if (x[i] != 0)
      none = 0;
    never = never && x[i] >= 0;
  }
  expect(all == (odd < 0) && any == (odd >= 0) && none == all && never == 0, "flags", odd);
}

// One thread runs the whole loop in order, so nothing after the odd element is read.
void stopsEarly(const int *x, int odd) {
  bool all = true;
#pragma omp target teams distribute parallel for reduction(&& : all) map(to : x[0 : odd + 1]) num_teams(1)             \
    num_threads(1) dist_schedule(static)
  for (int i = 0; i < odd + 500; i++)
    all = all && x[i] == 0;
  expect(!all, "short circuit", odd);
}

// `failed` and `all` belong to the same thread, and so always agree.
void besideState(const int *x, int n, int odd) {
  bool all = true, failed = false;
  int disagreements = 0;
#pragma omp target teams distribute parallel for reduction(&& : all) reduction(+ : disagreements) firstprivate(failed) \
    map(to : x[0 : n]) num_teams(2)
  for (int i = 0; i < n; i++) {
    disagreements += all == failed;
    all = all && x[i] == 0;
    failed |= x[i] != 0;
  }
  expect(disagreements == 0 && all == (odd < 0), "other state", odd);
}

int main() {
  constexpr int n = 5003;
  for (const int odd : {-1, 0, 700, 4100, n - 1}) {
    std::vector<int> x(n);
    if (odd >= 0)
      x[odd] = 1, stopsEarly(x.data(), odd);
    flags<bool>(x.data(), n, odd);
    flags<long>(x.data(), n, odd);
    flags<double>(x.data(), n, odd);
    besideState(x.data(), n, odd);
  }
  if (!wrong)
    std::puts("PASS");
  return wrong != 0;
}
