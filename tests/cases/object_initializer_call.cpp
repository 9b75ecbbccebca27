// With `initializer(f(&omp_priv))` each copy is constructed once: before `f` runs, unless `f` does it.
// warpfold-check: flags -std=c++20
#include "parts/check.h"
#include <ctime>
#include <memory>
#include <new>

#pragma omp begin declare target
int alive;
#pragma omp end declare target

template <int Kind> struct Tally {
  int step;
  long sum;
  explicit Tally(int step = 7) : step(step), sum(5) { count(1); }
  Tally(const Tally &) = delete;
  ~Tally() { count(-1); }
  static void count(int change) {
#pragma omp atomic
    alive += change;
  }
};

static void clear(Tally<0> *tally) { tally->sum = 0; }
static void build(Tally<1> &tally) { (new (&tally) Tally<1>)->sum = 0; }
template <class T> void buildAny(T *tally) { std::construct_at(tally)->sum = 0; }
#pragma omp declare reduction(+ : Tally<0> : omp_out.sum += omp_in.sum) initializer(clear(&omp_priv))
#pragma omp declare reduction(+ : Tally<1> : omp_out.sum += omp_in.sum) initializer(build(omp_priv))
#pragma omp declare reduction(+ : Tally<2> : omp_out.sum += omp_in.sum) initializer(buildAny(&omp_priv))

template <int Kind> void run(bool onDevice) {
  Tally<Kind> one, two[2];
  const int before = alive;
#pragma omp target update to(alive)
#pragma omp target parallel for num_threads(20) reduction(+ : one, two) if (target : onDevice)
  for (int i = 0; i < 100; i++)
    one.sum += one.step, two[1].sum += two[1].step;
#pragma omp target update from(alive) if (onDevice)
  CHECK(one.sum, 705), CHECK(two[0].sum, 5), CHECK(two[1].sum, 705), CHECK(alive, before);
}

// No constructor of these can run on the device.
struct Stamped {
  long sum;
  Stamped() : sum(time(nullptr) < 0) {}
};
template <class T> struct Holder {
  T held;
  Holder() : held() {}
  explicit Holder(T held) : held(held) {}
};
struct Sum {
  long sum;
  explicit Sum(long sum) : sum(sum) {}
};
static void reset(long &sum) { sum = 0; }
static void fill(Stamped *stamped) { reset(stamped->sum); }
static void fill(Holder<Sum> *holder) { reset(holder->held.sum); }
#pragma omp declare reduction(+ : Stamped : omp_out.sum += omp_in.sum) initializer(fill(&omp_priv))
#pragma omp declare reduction(+ : Holder<Sum> : omp_out.held.sum += omp_in.held.sum) initializer(fill(&omp_priv))

int main() {
  Stamped stamped;
  Holder<Sum> holder(Sum(1));
#pragma omp target teams distribute parallel for reduction(+ : stamped, holder)
  for (int i = 0; i < 100; i++)
    stamped.sum += i, holder.held.sum++;
  CHECK(stamped.sum, 4950), CHECK(holder.held.sum, 101);

  for (const bool onDevice : {true, false})
    run<0>(onDevice), run<1>(onDevice), run<2>(onDevice);
  return verdict();
}
