// A reduction variable that skips the mapping must behave as a mapped one does.
// warpfold-check: flags -fopenmp-version=51
#include <cstdio>
#include <omp.h>

constexpr int n = 300, total = n * (n - 1) / 2;
int failures = 0;
void expect(const char *what, double got, double wanted) {
  if (got != wanted) {
    std::printf("%s: %g, expected %g\n", what, got, wanted);
    failures++;
  }
}
void add_to(long &s) {
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += i;
}

long resident = 7;
#pragma omp declare target to(resident)

struct Pair {
  long first, second;
};
struct View {
  long *data;
};
#pragma omp declare mapper(View v) map(v, v.data[0 : 1])
struct alignas(64) Wide {
  double v[8];
};
#pragma omp declare reduction(+ : Wide : omp_out.v[7] += omp_in.v[7]) initializer(omp_priv = Wide{})

int main() {
  // This is the program's first construct, so libomptarget has not yet entered the variable in its table.
  add_to(resident);
  expect("declare target, host copy", resident, 7);
#pragma omp target update from(resident)
  expect("declare target, device copy", resident, 7 + total);

  long s = 5;
  add_to(s);
  expect("not present", s, 5 + total);
  expect("left present", omp_target_is_present(&s, omp_get_default_device()), 0);

  s = 1;
#pragma omp target data map(tofrom : s)
  {
    s = 100;
    add_to(s);
    add_to(s);
    expect("present, host copy", s, 100);
  }
  expect("present, device copy", s, 1 + 2 * total);

  Pair pair{1, 2};
#pragma omp target data map(tofrom : pair)
  {
    add_to(pair.second);
    expect("inside a present object, host copy", pair.second, 2);
  }
  expect("inside a present object, device copy", pair.second, 2 + total);

  s = 1;
#pragma omp target data map(to : s)
  {
    s = 100;
#pragma omp target teams distribute parallel for reduction(+ : s) map(always, tofrom : s)
    for (int i = 0; i < n; i++)
      s += i;
    expect("always", s, 100 + total);
#pragma omp target teams distribute parallel for reduction(+ : s) map(present, tofrom : s)
    for (int i = 0; i < n; i++)
      s += i;
    expect("present modifier", s, 100 + total);
  }

  s = 3;
#pragma omp target map(to : s)
#pragma omp teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += i;
  expect("mapped 'to' only", s, 3);

  // Other entries that lead to the variable must reach its device copy. They read it before the fold writes it.
  s = 2;
  long *alias = &s;
#pragma omp target teams distribute parallel for reduction(+ : s) map(tofrom : s)
  for (int i = 0; i < n; i++)
    s += *alias;
  expect("pointer to it", s, 2 + 2 * n);
  s = 2;
  long &same = s;
  auto read = [&same] { return same; };
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += read();
  expect("lambda that captures it", s, 2 + 2 * n);
  pair = {1, 2};
  long &member = pair.second;
#pragma omp target teams distribute parallel for map(tofrom : pair) reduction(+ : member)
  for (int i = 0; i < n; i++) {
    const long step = pair.first;
    member += step;
  }
  expect("inside another entry", pair.second, 2 + n);
  s = 2;
  View view{&s};
#pragma omp target teams distribute parallel for map(tofrom : view) reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += *view.data;
  expect("reached by a mapper", s, 2 + 2 * n);

  char c = 1;
  short h = 2;
  Wide w{};
  w.v[0] = 9;
#pragma omp target teams distribute parallel for reduction(max : c) reduction(+ : w, h)
  for (int i = 0; i < n; i++) {
    c = c > i % 100 ? c : i % 100;
    w.v[7] += i;
    h += 1;
  }
  expect("char", c, 99);
  expect("over-aligned", w.v[7] + w.v[0], total + 9);
  expect("short", h, 2 + n);

  s = 4;
#pragma omp target parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += i;
  expect("one team", s, 4 + total);

  std::puts(failures ? "FAIL" : "PASS");
  return failures != 0;
}
