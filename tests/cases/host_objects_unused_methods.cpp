// A `declare target` class may have methods that the device cannot compile or link, as long as no kernel calls them.
#include "parts/check.h"
#include <atomic>
#include <cmath>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

static thread_local int calls;
int only_on_host(int);
static int counted() { return ++calls; }

#ifdef __x86_64__
inline int ticks() { return __builtin_ia32_rdtsc(); }
constexpr int (*clocks[])() = {ticks};
#endif

#pragma omp begin declare target
int defined_nowhere(int);

struct Ticket {
  int *punched;
  ~Ticket() { ++*punched; }
};
struct Law {
  virtual void take(Ticket) const {}
  virtual long of(int x) const = 0;
  virtual void other() {}
  virtual ~Law() = default;
};
template <int N> struct Times : Law {
  long of(int x) const override { return N * x; }
};
struct Prints : Times<1> {
  std::string name;
  std::vector<int> table;
  void other() override { std::cout << name << table.size() << std::endl; }
};
struct Checks : Law {
  long of(int x) const override {
    if (x < 0)
      std::cerr << only_on_host(x), throw std::domain_error("negative");
    return 2 * x;
  }
};
struct Precise : Times<3> {
  double kept = 1;
  void other() override { kept = kept / 3.0L; }
};
struct Pauses : Times<4> {
#ifdef __x86_64__
  void other() override { asm volatile("pause"); }
  virtual void fence() { _mm_lfence(); }
#endif
};
#ifdef __x86_64__
struct Stamp {
  int at = ticks();
};
struct Clocks : Times<4> {
  int state = 0;
  void other() override { state = clocks[state](); }
  virtual void asks() { state = __builtin_cpu_supports("avx2"); }
  virtual void flushes() { __builtin___clear_cache((char *)this, (char *)&state); }
  virtual void in_clauses() {
    Stamp stamp;
#pragma omp parallel private(stamp)
    state = stamp.at;
  }
  virtual void in_a_reduction() {
#pragma omp declare reduction(later:int : omp_out += omp_in + ticks())
    int sum = 0;
#pragma omp parallel reduction(later : sum)
    sum++;
  }
};
#endif
struct Counts : Times<5> {
  void other() override { counted(); }
};
struct Logs : Times<6> {
  double kept = 1;
  std::atomic<int> count{2};
  void other() override { kept = std::log(count.load()); }
  virtual void set(long double);
  void take(Ticket given) const override { *given.punched = std::log(*given.punched); }
  virtual void jump(int where) {
    void *const labels[] = {&&one, &&two};
    goto *labels[where];
  one:
    kept++;
  two:
    kept++;
  }
};
// Its destructor names its vtable, and so each method.
struct Shared : virtual Times<7> {
  std::string name;
  void other() override { std::cout << name; }
};
struct NeverBuilt : Law {
  long of(int x) const override { return defined_nowhere(x); }
};
#pragma omp end declare target

int only_on_host(int x) { return x; }
#ifndef __NVPTX__
void Logs::set(long double to) { kept = to; }
#endif

// This has nothing for the device.
struct Noisy {
  ~Noisy() { std::cout << std::flush; }
};
struct Root {
  virtual ~Root() = default;
};
struct Branch : virtual Root {
  Noisy member;
} branch;

template <class Class> void expect(long want) {
  Class object;
  const Law *volatile hidden = &object;
  const Law *law = hidden;
  long got;
#pragma omp target data map(to : object)
#pragma omp target map(from : got)
  got = law->of(7);
  CHECK(got, want);
}

int main() {
  int punched = 0;
  Times<1> plain;
  const Law *law = &plain;
#pragma omp target data map(to : plain)
#pragma omp target map(punched)
  law->take(Ticket{&punched});
  CHECK(punched, 1);
  expect<Prints>(7), expect<Checks>(14), expect<Precise>(21), expect<Pauses>(28), expect<Counts>(35);
  expect<Logs>(42), expect<Shared>(49);
  return verdict();
}
