// Scans over types whose bytes must not move: one points to itself, one owns heap memory. Objects are counted.
#include <cstdio>
#include <cstdlib>

#pragma omp declare target
int alive, misuses;

static void count(int &counter, int change) {
#pragma omp atomic
  counter += change;
}

// A polynomial hash of a sequence, so the order of operands matters.
struct Hash {
  unsigned value = 0, weight = 1;
  Hash *self = this;
  Hash() { count(alive, 1); }
  Hash(const Hash &other) : value(other.checked().value), weight(other.weight) { count(alive, 1); }
  Hash &operator=(const Hash &other) {
    checked();
    value = other.checked().value, weight = other.weight;
    return *this;
  }
  ~Hash() {
    checked();
    self = nullptr;
    count(alive, -1);
  }
  const Hash &checked() const {
    if (self != this)
      count(misuses, 1);
    return *this;
  }
  void append(unsigned tail, unsigned tailWeight) { self->value = value * tailWeight + tail, weight *= tailWeight; }
  void append(const Hash &other) { append(other.checked().self->value, other.weight); }
};

// Inlined, a malloc in a loop becomes a dynamic alloca under LTO, which LLVM 19 cannot compile for NVPTX.
[[gnu::noinline]] static long *allocate() { return static_cast<long *>(malloc(sizeof(long))); }

struct Boxed {
  long *sum = allocate();
  Boxed() { *sum = 0, count(alive, 1); }
  Boxed(const Boxed &other) { *sum = *other.sum, count(alive, 1); }
  Boxed &operator=(const Boxed &other) {
    long *old = sum;
    sum = allocate();
    *sum = *other.sum;
    free(old);
    return *this;
  }
  ~Boxed() { free(sum), count(alive, -1); }
};
#pragma omp end declare target

#pragma omp declare reduction(append:Hash : omp_out.append(omp_in))
#pragma omp declare reduction(add:Boxed : *omp_out.sum += *omp_in.sum) initializer(omp_priv = Boxed())

constexpr int teams = 2, most = 1000;
static unsigned hashes[teams][most + 1];
static long sums[teams][most + 1], counts[teams][most + 1];

static int check(int n, int threads, int boxedLength) {
#pragma omp target teams distribute num_teams(teams) thread_limit(threads) map(from : hashes, sums, counts)
  for (int team = 0; team < teams; team++) {
    Hash hash;
    hash.append(team + 5, 31);
#pragma omp parallel for reduction(inscan, append : hash)
    for (int i = 0; i < n; i++) {
      hash.append(i, 31);
#pragma omp scan inclusive(hash)
      hashes[team][i] = hash.checked().value;
    }
    hashes[team][n] = hash.value;

    Boxed boxed;
    long seen = 3;
    *boxed.sum = team;
#pragma omp parallel
#pragma omp for reduction(inscan, add : boxed) reduction(inscan, + : seen)
    for (int i = 0; i < boxedLength; i++) {
      sums[team][i] = *boxed.sum, counts[team][i] = seen;
#pragma omp scan exclusive(boxed, seen)
      *boxed.sum += i, seen++;
    }
    sums[team][boxedLength] = *boxed.sum, counts[team][boxedLength] = seen;
  }
#pragma omp target update from(alive, misuses)

  int bad = 0;
  for (int team = 0; team < teams; team++) {
    unsigned want = team + 5;
    for (int i = 0; i < n; i++)
      bad += hashes[team][i] != (want = want * 31 + i);
    bad += hashes[team][n] != want;
    for (int i = 0; i <= boxedLength; i++)
      bad += sums[team][i] != team + i * (i - 1) / 2 || counts[team][i] != 3 + i;
  }
  if (bad || alive || misuses)
    std::printf("length %d, %d threads: %d values wrong, %d objects left, %d misused\n", n, threads, bad, alive,
                misuses);
  return bad || alive || misuses;
}

int main() {
  const int failures = check(0, 33, 0) + check(1, 33, 1) + check(31, 1, 31) + check(100, 33, 70) + check(33, 64, 33) +
                       check(1000, 1000, 5);
  std::printf("%s\n", failures ? "FAIL" : "PASS");
  return failures != 0;
}
