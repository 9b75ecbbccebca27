// Standard library types whose code names host-only functions. No error path is taken.
#include <any>
#include <bitset>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <string_view>
#include <variant>
#include <vector>

constexpr int parts = 7;

void compute(int n, int *out) {
  const std::function<int(int)> add = [n](int x) { return x + n; };
  out[0] = add(4);
  std::vector<int> list(n);
  for (int i = 0; i < 9; ++i)
    list.push_back(i * i);
  out[1] = list.at(n + 7);
  out[2] = std::get<int>(std::variant<float, int>(n));
  const char *words[] = {"warp", "warpfold"};
  const std::string_view word = words[n];
  out[3] =
      word.substr(n).size() * 1000 + word.find('f') * 100 + (word > words[n - 1]) * 10 + (word.find('z') == word.npos);
  out[4] = std::bitset<8>(6).test(n);
  out[5] = std::any_cast<int>(std::any(n + 40));
  out[6] = *std::unique_ptr<int>(new (std::nothrow) int(n + 8));
  assert(n == 1);
  if (n == 2)
    std::terminate();
  if (n == 3)
    std::exit(3);
}

int main(int argc, char **) {
  int got[parts] = {}, want[parts], wrong = 0;
#pragma omp target map(from : got)
  compute(argc, got);
  compute(argc, want);
  for (int i = 0; i < parts; ++i)
    if (got[i] != want[i])
      wrong = std::printf("FAIL part %d: got %d, want %d\n", i, got[i], want[i]);
  if (!wrong)
    std::puts("PASS");
  return wrong != 0;
}
