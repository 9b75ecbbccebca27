// An error path that is taken prints the library's own message and ends the program.
// warpfold-check: expect-failure
// warpfold-check: expect-output "std::out_of_range: array::at: __n (which is 7) >= _Nm (which is 3)"
#include <array>
#include <cstdio>

int main(int argc, char **) {
  int got = 0;
#pragma omp target map(from : got)
  got = std::array<int, 3>{4, 5, 6}.at(argc + 6);
  std::printf("FAIL at() returned %d\n", got);
}
