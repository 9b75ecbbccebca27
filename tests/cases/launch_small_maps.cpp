// Small mapped variables mean the same when they pass through pinned memory.
#include "parts/check.h"

static const int constants[4] = {2, 3, 5, 7};

int main() {
  int table[16], *section = table, out[64], flag = 0, kept = 5;
  for (int k = 0; k < 16; k++)
    table[k] = 10 * k;

#pragma omp target teams distribute parallel for map(to : section[4 : 8], constants, kept) map(from : out) map(flag)
  for (int i = 0; i < 64; i++) {
    out[i] = section[4 + i % 8] + constants[i % 4];
    if (i == 63)
      flag++, kept++;
  }
  CHECK(out[0], 42), CHECK(out[63], 117), CHECK(flag, 1), CHECK(kept, 5);

#pragma omp target teams distribute parallel for map(flag) map(from : out[8 : 40])
  for (int i = 8; i < 48; i++) {
    out[i] = -i;
    if (i == 20)
      flag = 9;
  }
#pragma omp target map(to : section[4 : 8], constants) map(kept)
  kept += section[11] + constants[3];
  CHECK(out[7], 117), CHECK(out[8], -8), CHECK(out[47], -47), CHECK(out[48], 42), CHECK(flag, 9), CHECK(kept, 122);
  flag = 1;

  // Only the section comes back.
#pragma omp target map(table[2 : 3])
  table[3] = -table[4];
  CHECK(table[3], -40), CHECK(table[5], 50);

  // The device's copy counts, and does not come back.
#pragma omp target enter data map(to : table, flag)
  table[5] = flag = -1;
#pragma omp target map(to : section[4 : 8]) map(flag) map(from : kept)
  kept = section[5] + flag++;
  CHECK(kept, 51), CHECK(flag, -1);
#pragma omp target exit data map(from : table, flag)
  CHECK(flag, 2);

  // A pointer finds the section through its base, and through its elements.
  int *base = table, *inside = table + 6;
#pragma omp target map(table[4 : 4]) map(from : kept)
  kept = base[5] + ++*inside;
  CHECK(kept, 111), CHECK(table[6], 61);

  // An implicit map finds the part that is present.
  struct {
    int first, second;
  } pair = {1, 2};
#pragma omp target data map(pair.second)
  {
    pair.second = 7;
#pragma omp target map(from : kept)
    kept = pair.second;
  }
  CHECK(kept, 2);

  // A copy is aligned as its variable is, whatever its size.
  alignas(16) char bytes[11] = {};
#pragma omp target map(from : kept) map(to : bytes)
  kept = 1, kept = *reinterpret_cast<volatile long *>(bytes) + 5;
  CHECK(kept, 5);

  // Threads that map one array at once keep each other's elements.
  int parts[4] = {};
#pragma omp parallel for num_threads(4)
  for (int part = 0; part < 4; part++)
    for (int round = 0; round < 20; round++)
#pragma omp target map(parts)
      parts[part]++;
  CHECK(parts[0] + parts[1] + parts[2] + parts[3], 80);
  return verdict();
}
