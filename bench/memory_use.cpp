// Prints how the memory in use changes over many launches, and when the trip count grows 2^14-fold.

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <malloc.h>

struct Usage {
  long Device, Heap;
};

// The driver's count, which includes libomptarget's cache of freed blocks.
Usage usage() {
  static const auto Query = reinterpret_cast<int (*)(size_t *, size_t *)>(dlsym(RTLD_DEFAULT, "cuMemGetInfo_v2"));
  size_t Free, Total;
  if (!Query || Query(&Free, &Total)) {
    std::fputs("error: the CUDA driver does not report its memory\n", stderr);
    std::exit(1);
  }
  const struct mallinfo2 Heap = mallinfo2();
  return {long(Total - Free), long(Heap.uordblks + Heap.hblkhd)};
}

// Alternates between a scalar, which may skip the mapping, and an array, which does not.
bool launch(long Round, long N) {
  long Sum = 0, Bins[4] = {};
  if (Round % 2) {
#pragma omp target teams distribute parallel for reduction(+ : Sum)
    for (long I = 0; I < N; I++)
      Sum += I;
    return Sum == N * (N - 1) / 2;
  }
#pragma omp target teams distribute parallel for reduction(+ : Bins)
  for (long I = 0; I < N; I++)
    Bins[I % 4]++;
  return Bins[3] == N / 4;
}

bool measure(const char *Name, long Launches, long N) {
  const Usage Before = usage();
  bool Right = true;
  for (long Round = 0; Round < Launches; Round++)
    Right &= launch(Round, N);
  const Usage After = usage();
  std::printf("%s %ld %ld %ld %s\n", Name, Launches, After.Device - Before.Device, After.Heap - Before.Heap,
              Right ? "ok" : "WRONG");
  return Right;
}

int main() {
  constexpr long Small = 1 << 14;
  // Lets the runtime, the driver and stdout make their one-time allocations.
  std::puts("name launches device_bytes heap_bytes answers");
  for (long Round = 0; Round < 2000; Round++)
    launch(Round, Small);
  const bool Right = measure("repeated", 100000, Small) && measure("longer", 2, Small << 14);
  return !Right;
}
