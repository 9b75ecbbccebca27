// Floating-point bins in other surroundings: beside objects, in two dimensions, in members, and in concurrent launches.
// warpfold-check: flags -pthread
#include <cmath>
#include <cstdio>
#include <thread>
#include <vector>

int wrong;
void expect(bool holds, const char *what) {
  if (!holds)
    __atomic_fetch_add(&wrong, 1, __ATOMIC_RELAXED), std::printf("FAIL %s\n", what);
}

struct Linked {
  long count = 0, *own = &count;
};
#pragma omp declare reduction(+ : Linked : omp_out.count += *omp_in.own)

void besideObject() {
  double sums[10] = {}, total = 0;
  Linked seen;
#pragma omp target teams distribute parallel for reduction(+ : sums, total, seen) num_teams(3)
  for (int i = 0; i < 1010; i++)
    sums[i % 10] += 0.5, total += 1, seen.count++;
  expect(sums[9] == 50.5 && total == 1010 && seen.count == 1010, "beside an object");
}

void nest() {
  float grid[6][50] = {};
#pragma omp target teams reduction(+ : grid)
#pragma omp distribute parallel for collapse(2) reduction(+ : grid)
  for (int row = 0; row < 60; row++)
    for (int column = 0; column < 100; column++)
      grid[row % 6][column / 2] += row / 6;
  expect(grid[0][0] == 90 && grid[5][49] == 90, "two dimensions");
}

struct Spectrum {
  double peaks[40] = {};
  void measure(int n) {
#pragma omp target teams distribute parallel for reduction(max : peaks)
    for (int i = 0; i < n; i++) {
      const double level = i % 7 ? i : NAN;
      peaks[i % 40] = std::fmax(peaks[i % 40], level);
    }
  }
};

// Every thread has an original of its own, so the array stays private.
void privateOriginal() {
  double sums[20] = {}, own[20] = {};
#pragma omp target firstprivate(own)
#pragma omp teams distribute parallel for reduction(+ : own, sums)
  for (int i = 0; i < 700; i++)
    own[i % 20] += 1, sums[i % 20] += 2;
  expect(sums[19] == 70 && own[19] == 0, "a private original");
}

// The section is read, so it needs the block of the arena that the bins would take.
void besidePrivateSection(int n) {
  std::vector<double> first(n);
  std::vector<int> second(n);
  double *a = first.data();
  int *b = second.data();
#pragma omp target teams distribute parallel for reduction(+ : a[0 : 11], b[0 : n]) num_teams(2)
  for (int i = 0; i < 30 * n; i++) {
    const int old = b[i % n];
    a[i % n] += 1, b[i % n] = old + 2;
  }
  expect(a[n - 1] == 30 && b[n - 1] == 60, "beside a private section");
}

void concurrent(double weight) {
  for (int round = 0; round < 5; round++) {
    double sums[64] = {};
#pragma omp target teams distribute parallel for reduction(+ : sums) num_teams(5)
    for (int i = 0; i < 1280; i++)
      sums[i * 7 % 64] += weight;
    expect(sums[0] == 20 * weight && sums[63] == 20 * weight, "concurrent launches");
  }
}

int main() {
  besideObject();
  nest();
  Spectrum spectrum;
  spectrum.measure(400);
  expect(spectrum.peaks[38] == 398 && spectrum.peaks[39] == 359, "a member, and NaNs");
  privateOriginal();
  besidePrivateSection(11);
  std::vector<std::thread> threads;
  for (int each = 1; each <= 4; each++)
    threads.emplace_back(concurrent, each);
  for (std::thread &thread : threads)
    thread.join();
  if (!wrong)
    std::puts("PASS");
  return wrong != 0;
}
