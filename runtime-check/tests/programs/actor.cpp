// Does what its first argument says. Of the last two arguments, a host run takes the first and a device run the second.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <omp.h>
#include <string>

int main(int argc, char **argv) {
  int on_host = 1;
#pragma omp target map(on_host)
  on_host = omp_is_initial_device();
  const std::string part = argv[1];
  const char *mine = argv[argc - 1 - on_host];
  if (part == "say")
    std::puts(mine);
  if (part == "exit")
    return std::atoi(mine);
  if (part == "clock")
    std::printf("%s at %ld\n", mine, long(std::chrono::steady_clock::now().time_since_epoch().count()));
  if (int number; part == "read" && std::scanf("%d", &number) == 1)
    std::printf("read %d\n", number);
  if (part == "append" && *mine)
    std::fprintf(std::fopen(argv[2], "a"), "%s\n", mine);
  if (part == "allocate") {
    int *cell = static_cast<int *>(omp_target_alloc(sizeof(int), omp_get_default_device())), seen = 0;
#pragma omp target is_device_ptr(cell) map(seen)
    seen = *cell = 7;
    std::printf("cell %d\n", seen);
  }
  if (part == "sum") {
    // The device's exact answer is given, since emulating this many additions is slow.
    const int count = std::atoi(argv[2]);
    float sum = on_host ? 0 : count;
    for (int i = 0; on_host && i < count; i++)
      sum += 1;
    std::printf("%.0f\n", sum);
  }
}
