// A kernel finds the bytes that its own launch brings, whatever copies earlier launches have left on the device.
#include "parts/check.h"
#include <omp.h>

constexpr int N = 64, Rounds = 6;

template <class F> void forEach(F body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++)
    body(i);
}

long weigh(const int *table, int first, int count) {
  long sum = 0;
#pragma omp target teams distribute parallel for map(to : table[first : count]) reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += (i + 1) * table[first + i];
  return sum;
}

void tables() {
  int table[8] = {1, 2, 3, 4, 1, 2, 3, 4};
  for (int round = 0; round < Rounds; round++)
    CHECK(weigh(table, 0, 4), 30), CHECK(weigh(table, 4, 4), 30), CHECK(weigh(table, 0, 3), 14);
  table[3] = 0;
  CHECK(weigh(table, 0, 4), 14);
  table[3] = 4;

  // The device's own copy counts once there is one.
  table[0] = 11;
#pragma omp target data map(to : table)
  {
    table[0] = 1;
    CHECK(weigh(table, 0, 4), 40);
  }
  CHECK(weigh(table, 0, 4), 30);

  // More contents than there are copies, from several threads.
  int wrong = 0;
#pragma omp parallel for num_threads(4) reduction(+ : wrong)
  for (int k = 0; k < 400; k++) {
    const int own[2] = {k / 4 % 80, 1};
    wrong += weigh(own, 0, 2) != own[0] + 2;
  }
  CHECK(wrong, 0);
}

void changedOnDevice() {
  for (int round = 0; round < Rounds; round++) {
    int counts[N] = {}, same[N] = {}, out[N], *left = counts, *right = same;
    // Only the device's version stores.
#pragma omp target teams distribute parallel for map(to : counts) map(from : out)
    for (int i = 0; i < N; i++) {
      out[i] = counts[i] + 1;
#ifdef __NVPTX__
      counts[i]++;
#endif
    }
    CHECK(out[9], 1);

#pragma omp target teams distribute parallel for map(to : left[0 : N], right[0 : N]) map(from : out)
    for (int i = 0; i < N; i++)
      out[i] = left[i] + right[i] + (left == right);
    CHECK(out[9], 0);

    // The store goes through another name.
    right = left;
#pragma omp target teams distribute parallel for map(to : left[0 : N]) map(from : out)
    for (int i = 0; i < N; i++)
      right[i] += 3, out[i] = left[i];
    CHECK(out[9], 3);
  }
}

void lambdas() {
  int storage[2 * N] = {}, *data = storage, *none = nullptr;
  const auto add = [=](int i) { data[i] += none ? 0 : i; };
  // The same host pointer stands for another device address each time.
  void *spacers[Rounds];
  for (int round = 0; round < Rounds; round++) {
#pragma omp target data map(data[0 : N])
    for (int again = 0; again < 3; again++)
      forEach(add);
    spacers[round] = omp_target_alloc(N * sizeof(int), omp_get_default_device());
  }
  for (void *spacer : spacers)
    omp_target_free(spacer, omp_get_default_device());
  CHECK(data[5], 3 * Rounds * 5);

  for (int round = 0; round < Rounds; round++) {
    // The pointer lies before the section that is present, or the construct itself maps the data.
#pragma omp target data map(data[N : N])
    forEach([=](int i) { data[N + i]++; });
#pragma omp target teams distribute parallel for map(data[0 : N])
    for (int i = 0; i < N; i++)
      add(i);
#pragma omp target data map(data[N : N]) use_device_ptr(data)
    for (int again = 0; again < 4; again++)
      forEach([=](int i) { data[N + i] += 10; });
  }
  CHECK(data[5], 4 * Rounds * 5), CHECK(data[N + 5], 41 * Rounds);

  for (int step = 0; step < Rounds; step++) {
#pragma omp target data map(data[0 : N]) map(to : step)
    forEach([data, &step](int i) { data[i] = step; });
    CHECK(data[5], step);
  }
}

int main() {
  tables();
  changedOnDevice();
  lambdas();
  return verdict();
}
