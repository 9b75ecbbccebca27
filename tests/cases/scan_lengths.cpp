// Inclusive and exclusive sums of run-time length, for several team sizes, with the start value and the total.
#include <cstdio>
#include <vector>

static int failures;

static void expect(const char *name, int threads, bool exclusive, const std::vector<int> &in,
                   const std::vector<int> &out, int total) {
  int want = 7, bad = 0;
  for (size_t i = 0; i < in.size(); i++) {
    bad += out[i] != (exclusive ? want : want + in[i]);
    want += in[i];
  }
  if (bad || total != want || out.back() != -1) {
    std::printf("%s, length %zu, %d threads: %d values wrong, total %d, want %d\n", name, in.size(), threads, bad,
                total, want);
    failures++;
  }
}

static void check(int n, int threads) {
  std::vector<int> input(n), output(n + 1, -1);
  for (int i = 0; i < n; i++)
    input[i] = i * 37 % 101 - 40;
  const int *in = input.data();
  int *out = output.data();

  int sum = 7;
#pragma omp target teams num_teams(1) thread_limit(1024) map(to : in[ : n]) map(out[ : n + 1], sum)
#pragma omp parallel for reduction(inscan, + : sum) num_threads(threads)
  for (int i = 0; i < n; i++) {
    sum += in[i];
#pragma omp scan inclusive(sum)
    out[i] = sum;
  }
  expect("parallel for", threads, false, input, output, sum);

  sum = 7;
#pragma omp target parallel num_threads(threads) map(to : in[ : n]) map(out[ : n + 1], sum)
#pragma omp for reduction(inscan, + : sum)
  for (long i = 0; i < n; i++) {
    out[i] = sum;
#pragma omp scan exclusive(sum)
    sum += in[i];
  }
  expect("for in parallel", threads, true, input, output, sum);

#pragma omp target teams num_teams(1) thread_limit(threads) map(to : in[ : n]) map(out[ : n + 1], sum)
  {
    int running = 7;
#pragma omp parallel for simd reduction(inscan, + : running)
    for (unsigned i = 0; i < unsigned(n); i++) {
      out[i] = running;
#pragma omp scan exclusive(running)
      running += in[i];
    }
    sum = running;
  }
  expect("generic mode", threads, true, input, output, sum);
}

int main() {
  for (int threads : {1, 33, 128, 1000})
    for (int n : {0, 1, 31, 33, 1000, 1024})
      check(n, threads);
  for (int threads : {1, 33, 1000})
    check(100000, threads);
  std::printf("%s\n", failures ? "FAIL" : "PASS");
  return failures != 0;
}
