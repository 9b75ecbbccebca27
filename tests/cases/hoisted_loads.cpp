// Loads that start before stores which may alias them. Each loop runs with its pointers equal and apart in every way.
#include <cstdio>
#include <cstring>
#include <vector>

int wrong;

// Runs the loop on the device and then on the host. Iteration `i` has elements `4 * i` to `4 * i + 3` to itself.
template <class T, class Body> void check(const char *name, Body body) {
  constexpr int n = 2400;
  for (int way = 0; way < 8; way++) {
    std::vector<T> got(4 * n);
    for (int at = 0; at < 4 * n; at++)
      got[at] = T(at % 13);
    std::vector<T> want = got;
    T *p = got.data() + (way & 1), *q = got.data() + (way >> 1 & 1), *r = got.data() + (way >> 2), *all = got.data();
    long sum = 0, wanted = 0;
#pragma omp target data map(all[0 : 4 * n])
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(2)
    for (int i = 0; i < n; i++)
      sum += body(p, q, r, 4 * i);
    for (int i = 0; i < n; i++)
      wanted += body(&want[p - all], &want[q - all], &want[r - all], 4 * i);
    if (sum != wanted || got != want)
      wrong++, std::printf("FAIL %s, %zu bytes, way %d: %ld, want %ld\n", name, sizeof(T), way, sum, wanted);
  }
}

#define CHECK(NAME, ...) check<T>(NAME, [](T *p, T *q, T *r, int i) -> long { __VA_ARGS__; })

template <class T> void all() {
  CHECK("update", p[i] += 2 * q[i]; return r[i]);
  CHECK("last store wins", p[i] = 20; q[i] = 30; return r[i]);
  CHECK("chain", p[i] += q[i]; r[i] += 3; q[i] += 1; return p[i]);
  CHECK("address from a later load", p[i] = T(i / 4 % 3); return r[i + int(q[i]) % 2]);
  CHECK("one byte", p[i] = T(i % 90); return ((unsigned char *)(q + i))[sizeof(T) - 1]);
  CHECK("across two elements", p[i] = 0; T both; std::memcpy(&both, (char *)(q + i) + sizeof(T) / 2, sizeof both);
        return both == 0);
}

// A thread's next iteration reads what this one wrote, as the schedule promises.
void carried(int distance) {
  constexpr int n = 3000, threads = 32;
  std::vector<long> chain(n + threads, 1);
  long *from = chain.data(), *to = from + distance, sum = 0, wanted = 0;
#pragma omp target data map(from[0 : n + threads])
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(1) thread_limit(threads)                 \
    schedule(static, 1)
  for (int i = 0; i < n; i++)
    sum += to[i] = from[i] + 1;
  for (int i = 0; i < n; i++)
    wanted += 2 + (distance ? i / threads : 0);
  if (sum != wanted)
    wrong++, std::printf("FAIL carried over %d: %ld, want %ld\n", distance, sum, wanted);
}

int main() {
  all<double>();
  all<short>();
  carried(0);
  carried(32);
  if (!wrong)
    std::puts("PASS");
  return wrong != 0;
}
