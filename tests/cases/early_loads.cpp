// Loops whose loads may start before their stores to an object that points into itself, and those that only seem to.
#include <cstdint>
#include <cstdio>
#include <vector>

// A small-buffer vector. The original points to the host's memory, so the device reaches its elements by name.
struct Small {
  int size;
  std::uintptr_t zero;
  bool spilled = false;
  long own[4] = {}, *at = spilled ? new long[size]() : own;
  // The compiler cannot tell where this points.
  long *alias = (long *)(std::uintptr_t(at) ^ zero);

  ~Small() {
    if (spilled)
      delete[] at;
  }
  void join(const Small &in) {
    for (int e = 0; e < 3; e++)
      (spilled ? at : own)[e] += in.at[e];
  }
};
#pragma omp declare reduction(join:Small : omp_out.join(omp_in))                                                       \
    initializer(omp_priv = Small{omp_orig.size, omp_orig.zero, omp_orig.size > 4})

#define TEXT(...) #__VA_ARGS__
// Runs the loop on the device and then on the host, and compares `s` and `x`.
#define CHECK(NAME, ...)                                                                                               \
  {                                                                                                                    \
    std::vector<long> got = data, want = data;                                                                         \
    Small s{size, 0};                                                                                                  \
    long *x = got.data();                                                                                              \
    _Pragma(TEXT(omp target teams distribute parallel for reduction(join : s) map(x[0:n + 100]) num_teams(3)           \
                 thread_limit(threads))) for (int i = 0; i < n; i++) {                                                 \
      __VA_ARGS__;                                                                                                     \
    }                                                                                                                  \
    const std::vector<long> sums(s.own, s.own + 3);                                                                    \
    s.own[0] = s.own[1] = s.own[2] = 0, x = want.data();                                                               \
    for (int i = 0; i < n; i++) {                                                                                      \
      __VA_ARGS__;                                                                                                     \
    }                                                                                                                  \
    if (got != want || sums != std::vector<long>(s.own, s.own + 3))                                                    \
      wrong++, std::printf("FAIL %s, %d elements, %d iterations\n", NAME, size, n);                                    \
  }

int wrong;

void run(int n, int size, int threads) {
  std::vector<long> data(n + 100);
  for (int i = 0; i < n + 100; i++)
    data[i] = (i * 2654435761u >> 9) % 100;
  CHECK("fields", s.at[0] += x[i], s.at[1] += x[i] * x[i + 1])
  CHECK("index", s.at[x[i] % 3] += x[x[i]])
  CHECK("branch", if (x[i] > 50) s.at[0] += x[i + 1]; else s.at[1]++)
  CHECK("reads itself", s.at[3] = x[i], s.at[0] += s.alias[3])
  CHECK("writes itself", s.alias[3] = x[i], s.at[1]++, s.at[0] += s.at[3])
  CHECK("index from itself", s.at[3] = x[i], s.at[2] += x[s.alias[3]])
  CHECK("writes the input", (x[i] % 2 ? s.at[3] : x[i]) = 8, s.at[0] += x[i])
}

// A thread's object points into the input, at an element that its later iterations read.
void window(int n) {
  std::vector<long> cells(n, 1);
  long *x = cells.data(), *y = x;
  Small s{4, 0};
#pragma omp target data map(x[0 : n])
#pragma omp target parallel reduction(join : s) num_threads(1)
  {
    long *const kept = s.at;
    s.at = s.zero ? s.at : y;
#pragma nounroll
    for (int i = 0; i + 4 < n; i += 4)
      s.at[i + 1] += x[i], s.at[i + 2] += x[i + 1], s.at[i + 3] += x[i + 2], s.at[i + 4] += x[i + 3];
    s.at = kept;
  }
  if (cells[n - 1] != n)
    wrong++, std::printf("FAIL the last of %d running sums is %ld\n", n, cells[n - 1]);
}

int main() {
  for (const int n : {0, 300, 5003})
    for (const int size : {4, 5})
      run(n, size, n == 300 ? 1 : 72);
  window(41);
  if (!wrong)
    std::puts("PASS");
  return wrong != 0;
}
