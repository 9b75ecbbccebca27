// std::string, which from C++20 on needs no member from the compiled library.
// warpfold-check: flags -std=c++20
#include <cstdio>
#include <string>

int measure(std::string text) {
  text.append(40, '!');
  return text.size() * 1000 + text.at(4);
}

int main() {
  int got = 0;
#pragma omp target map(from : got)
  got = measure(std::string("warp") + "fold");
  const int want = 48 * 1000 + 'f';
  std::printf("%s got %d, want %d\n", got == want ? "PASS" : "FAIL", got, want);
  return got != want;
}
