// Reductions over 1- and 2-byte elements at every alignment. Each array ends where its allocation does.
#include <cstdio>
#include <vector>

#define TEXT(...) #__VA_ARGS__
#define CHECK(FOR, ...)                                                                                                \
  {                                                                                                                    \
    long s = 5;                                                                                                        \
    _Pragma(TEXT(omp target teams distribute parallel for reduction(+ : s) num_teams(2) thread_limit(threads))) FOR {  \
      __VA_ARGS__;                                                                                                     \
    }                                                                                                                  \
    const long got = s;                                                                                                \
    s = 5;                                                                                                             \
    FOR { __VA_ARGS__; }                                                                                               \
    if (got != s)                                                                                                      \
      wrong++, std::printf("FAIL line %d, from %d to %d: %ld, want %ld\n", __LINE__, from, n, got, s);                 \
  }

int wrong;

void narrow(int from, int n, int threads) {
  std::vector<signed char> bytes(n);
  std::vector<unsigned short> halves(n);
  for (int i = 0; i < n; i++)
    bytes[i] = halves[i] = i * 2654435761u >> 11;
  const signed char *x = bytes.data();
  const unsigned short *y = halves.data(), middle = halves[(from + n) / 2];
#pragma omp target data map(to : x[0 : n], y[0 : n])
  {
    CHECK(for (long i = from; i < n; i++), if (x[i] > 5 && x[i] < 90) s++)
    CHECK(for (unsigned i = from; i < n; i++), s -= y[i])
    CHECK(for (int i = 0; i < n - from; i++), s += long(x[from + i]) * y[from + i] * i)
    CHECK(for (int i = from + 1; i < n; i++), s += x[i] != x[i - 1])
    CHECK(for (const signed char *at = x + from; at < x + n; at++), s += unsigned(*at))
    // These indices wrap around.
    CHECK(for (int i = 0; i < n; i++), s += x[(unsigned char)(i + from) % n] * i)
    if (n >= 256)
      CHECK(for (int i = 0; i < n; i++), s += x[(unsigned char)(i + from)] * i)
    bool all = true, any = false;
#pragma omp target teams distribute parallel for reduction(&& : all) num_teams(2) thread_limit(threads)
    for (int i = from; i < n; i++)
      all = all && y[i] != middle;
#pragma omp target teams distribute parallel for reduction(|| : any) num_teams(2) thread_limit(threads)
    for (int i = from; i < n + 99; i++)
      any = any || (i < n && x[i] * x[i] == 2);
    if (all || any)
      wrong++, std::printf("FAIL flags, from %d to %d\n", from, n);
    // These loads must not be made for every iteration.
    CHECK(for (int i = from; i < n + 99; i++), if (i < n) s += x[i])
  }
}

// Each iteration fills the array that it reads.
void local() {
  long s = 0;
  const char *at = nullptr;
#pragma omp target teams distribute parallel for reduction(+ : s) firstprivate(at)
  for (int i = 0; i < 64; i++) {
    alignas(16) char own[64];
    __builtin_memset(own, i + 1, sizeof own);
    at = own;
    s += at[i];
  }
  if (s != 2080)
    wrong++, std::printf("FAIL a local array gives %ld\n", s);
}

int main() {
  local();
  for (int from = 0; from <= 17; from++)
    narrow(from, 9000 + 3 * from, from % 2 ? 32 : 45);
  for (const int n : {18, 31, 32, 33, 48, 300})
    narrow(1, n, 128);
  if (!wrong)
    std::puts("PASS");
  return wrong != 0;
}
