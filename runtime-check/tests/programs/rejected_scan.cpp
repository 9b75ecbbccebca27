// The plugin rejects this scan. Stock clang builds it, and its result is never printed.
#include <cstdio>
int main() {
  int o[40] = {}, s = 0;
#pragma omp target map(o, s)
#pragma omp parallel for reduction(inscan, + : s)
  for (int i = 0; i < 40; i++) {
    int old;
    old = o[i];
    o[i] = s;
#pragma omp scan exclusive(s)
    s += old;
  }
  std::puts("done");
}
