// Library calls whose error paths name host-only functions. None of those paths is taken here.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <optional>

int main(int argc, char **) {
  int got = 0;
#pragma omp target map(from : got)
  {
    const std::array<int, 3> table{4, 5, 6};
    std::optional<int> picked;
    if (argc > 0)
      picked = table.at(argc);
    if (argc > 100)
      abort();
    got = picked.value();
  }
  std::printf("%s got %d, want 5\n", got == 5 ? "PASS" : "FAIL", got);
  return got != 5;
}
