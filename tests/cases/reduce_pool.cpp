// Launches whose entry in the scratch pool is taken. Other launches are played by marking entries as owned, with
// counters that would spoil the result of any launch that used them.
#include "parts/check.h"
#include <omp.h>

// The layout of pass/device/scratch.h.
constexpr int entries = 128;
struct Entry {
  unsigned turns[2048], arrivals[1024];
  alignas(256) char records[72 * 1024];
};
struct Pool {
  unsigned long states[entries];
  unsigned lock;
  Entry entry[entries];
};

#pragma omp begin declare target
#ifdef __NVPTX__
extern "C" __attribute__((address_space(1))) Pool __warpfold_pool_v1;
inline Pool &pool() { return *(Pool *)&__warpfold_pool_v1; }
#else
inline Pool &pool() { __builtin_trap(); }
#endif
// No real launch has an id without the top bit.
inline unsigned long owner(int entry) { return entry % 50 == 7 ? 0 : entry + 1; }
inline void occupy(int k) { pool().entry[k].arrivals[0] = pool().states[k] = owner(k); }
inline bool isDisturbed(int k) {
  for (int slot = 0; slot < 2048; slot++)
    if (owner(k) == 0 && pool().entry[k].turns[slot] != 0)
      return true;
  return pool().states[k] != owner(k) || pool().entry[k].arrivals[0] != owner(k) || pool().lock;
}
#pragma omp end declare target

int main() {
#pragma omp target
  for (int k = 0; k < entries; k++)
    occupy(k);

  for (int launch = 0; launch < 70; launch++) {
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(9) thread_limit(4)
    for (int i = 0; i < 100; i++)
      sum += launch;
    CHECK(sum, 100 * launch);
  }

  // Records of this size get 288 slots, so teams take turns. The first is late for its own.
  double wide[32] = {};
#pragma omp target teams reduction(+ : wide) num_teams(600) thread_limit(1)
  for (volatile int k = 0; k < (omp_get_team_num() == 0 ? 1000000 : 1); k = k + 1)
    wide[31]++;
  CHECK(wide[31], 1000000 + 599);

  int disturbed = 0;
#pragma omp target map(disturbed)
  for (int k = 0; k < entries; k++)
    disturbed += isDisturbed(k);
  CHECK(disturbed, 0);
  return verdict();
}
