// Preloaded into a benchmark, times its kernels on the GPU with CUPTI.
//
// A benchmark flushes stdout after each result line. At each such flush this library adds the line "kernel_us T": the
// sum of the median durations of the kernels that ran in every round since the last flush. Kernels that ran only a few
// times set data up or checked it, and are left out.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cupti.h>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace {

constexpr size_t BufferBytes = 1 << 20, FewestRounds = 5;

struct Log {
  std::mutex Lock;
  std::map<std::string, std::vector<double>> Microseconds;
};
// Never destroyed, since CUPTI may deliver records while the process exits.
Log &TheLog = *new Log;

void CUPTIAPI provide(uint8_t **Buffer, size_t *Size, size_t *MostRecords) {
  *Buffer = static_cast<uint8_t *>(std::malloc(BufferBytes));
  *Size = BufferBytes;
  *MostRecords = 0;
}

void CUPTIAPI collect(CUcontext, uint32_t, uint8_t *Buffer, size_t, size_t Filled) {
  const std::lock_guard<std::mutex> Guard(TheLog.Lock);
  for (CUpti_Activity *Record = nullptr; cuptiActivityGetNextRecord(Buffer, Filled, &Record) == CUPTI_SUCCESS;)
    if (Record->kind == CUPTI_ACTIVITY_KIND_KERNEL) {
      // Later versions of the record only add fields at its end.
      const auto &Kernel = *reinterpret_cast<CUpti_ActivityKernel9 *>(Record);
      TheLog.Microseconds[Kernel.name].push_back((Kernel.end - Kernel.start) / 1e3);
    }
  std::free(Buffer);
}

[[gnu::constructor]] void start() {
  if (cuptiActivityRegisterCallbacks(provide, collect) != CUPTI_SUCCESS ||
      cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL) != CUPTI_SUCCESS) {
    std::fputs("error: CUPTI cannot trace kernels here\n", stderr);
    std::_Exit(1);
  }
}

double takeRound() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::lock_guard<std::mutex> Guard(TheLog.Lock);
  double Sum = 0;
  for (auto &[Name, Times] : TheLog.Microseconds)
    if (Times.size() >= FewestRounds) {
      std::sort(Times.begin(), Times.end());
      Sum += Times[Times.size() / 2];
    }
  TheLog.Microseconds.clear();
  return Sum;
}

} // namespace

extern "C" int fflush(FILE *Stream) {
  static const auto Flush = reinterpret_cast<int (*)(FILE *)>(dlsym(RTLD_NEXT, "fflush"));
  if (Stream == stdout)
    if (const double Time = takeRound())
      std::printf("kernel_us %.2f\n", Time);
  return Flush(Stream);
}
