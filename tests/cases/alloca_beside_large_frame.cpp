// Small allocas fit, although the fixed frames above or below them are larger than the device's stack limit.
#include "parts/check.h"

struct Table {
  int at[2000];
};

#pragma omp begin declare target
[[gnu::noinline]] static int with_large_frame(const int *work, int pick) {
  volatile int all[1500];
  for (int k = 0; k < 1500; k++)
    all[k] = k + work[0];
  return all[pick];
}

template <bool CallsOn> int through_stack(int length, int pick) {
  int *work = static_cast<int *>(__builtin_alloca(length * sizeof(int)));
  for (int k = 0; k < length; k++)
    work[k] = k * k + pick;
  const int below = CallsOn ? with_large_frame(work, pick) : 0;
  return below + work[pick % length];
}
#pragma omp end declare target

int main(int argc, char **) {
  constexpr int n = 150;
  const int length = 200 + argc;
  int got[n];
  Table table;
  for (int k = 0; k < 2000; k++)
    table.at[k] = 3 * k;

#pragma omp target teams distribute parallel for firstprivate(table) map(from : got) num_teams(2) thread_limit(32)
  for (int i = 0; i < n; i++)
    got[i] = (table.at[i] += 1) + through_stack<false>(length, i);
  for (int i = 0; i < n; i++)
    CHECK(got[i], 3 * i + 1 + through_stack<false>(length, i));

#pragma omp target teams distribute parallel for map(from : got)
  for (int i = 0; i < n; i++)
    got[i] = through_stack<true>(length, i);
  for (int i = 0; i < n; i++)
    CHECK(got[i], through_stack<true>(length, i));
  return verdict();
}
