// Integer arrays that a team can share, and ones that it must not.
#include "parts/check.h"

int main() {
  const int n = 12000;
  static int huge[12000];
  int count[10] = {7}, backing[12] = {}, *section = backing, capped[4] = {};
  long weight[3][4] = {};
  unsigned flags[4] = {}, mask[4] = {~0u, ~0u, ~0u, ~0u}, parity[4] = {};
  double total = 0;
#pragma omp target teams distribute parallel for num_teams(5) reduction(+ : count, section[4 : 6], weight, total)      \
    reduction(| : flags) reduction(& : mask) reduction(^ : parity)
  for (int i = 0; i < n; i++) {
    count[i % 10]++;
    section[4 + i % 6] -= 2L;
    weight[i % 3][1] = weight[i % 3][1] + i;
    flags[i % 4] |= 1u << i % 32;
    mask[i % 4] &= ~(1u << i % 32);
    parity[i % 4] ^= i == 6;
    total += 0.5;
  }
  CHECK(count[0], 7 + n / 10);
  CHECK(count[9], n / 10);
  CHECK(backing[9], -2 * n / 6);
  CHECK(backing[3] + backing[10], 0);
  CHECK(weight[0][1] + weight[1][1] + weight[2][1], n * (n - 1L) / 2);
  CHECK(flags[1], 0x22222222u);
  CHECK(mask[1], 0xddddddddu);
  CHECK(parity[2], 1);
  CHECK(total, n / 2);

#pragma omp target teams distribute parallel for num_teams(2) thread_limit(8) reduction(+ : huge)
  for (int i = 0; i < 2 * n; i++)
    huge[i % n] += i;
  CHECK(huge[n - 1], 3 * n - 2);

  int middle[8] = {};
#pragma omp target teams distribute parallel for num_teams(2) reduction(+ : middle[1 : 6])
  for (int i = 0; i < n; i++)
    middle[1 + i % 6]++;
  CHECK(middle[0] + middle[7], 0);
  CHECK(middle[1] + middle[6], n / 3);

  // Carries and borrows between the halves of 64-bit elements, and bits in either half.
  long wide[3] = {};
  unsigned long any[2] = {}, all[2] = {~0ul, ~0ul}, odd[2] = {};
#pragma omp target teams distribute parallel for num_teams(2) num_threads(40) reduction(+ : wide) reduction(| : any)   \
    reduction(& : all) reduction(^ : odd)
  for (int i = 0; i < n; i++) {
    wide[0] += 0xfffffff0L;
    wide[1] -= 0x180000001L;
    wide[2] += i % 2 ? -3 : 4;
    any[i % 2] |= 1ul << i % 64;
    all[i % 2] &= ~(1ul << i % 64);
    odd[0] ^= i == 9 ? 0x500000003ul : 0x100000001ul;
  }
  CHECK(wide[0], n * 0xfffffff0L);
  CHECK(wide[1], n * -0x180000001L);
  CHECK(wide[2], n / 2);
  CHECK(any[1] == 0xaaaaaaaaaaaaaaaa && all[1] == 0x5555555555555555, true);
  CHECK(odd[0], 0x400000002);

  // Each thread reads its own copy, and so adds 1 in all.
#pragma omp target parallel for num_threads(32) reduction(+ : capped) map(capped)
  for (int i = 0; i < n; i++)
    capped[0] += capped[0] == 0;
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(32) reduction(+ : capped)
  for (int i = 0; i < 32; i++)
    if (capped[1] == 0)
      capped[1]++;
  CHECK(capped[0], 32);
  CHECK(capped[1], 32);
  return verdict();
}
