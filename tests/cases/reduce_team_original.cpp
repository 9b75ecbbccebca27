// A team's private copy is the original of its threads' reductions, and they all see the same one.
#include "parts/check.h"

// A private copy finds its setting through the chain of originals.
struct Linked {
  long sum;
  const Linked *original;
  int ownWeight;
  int weight() const { return original ? original->weight() : ownWeight; }
};
#pragma omp declare reduction(weigh:Linked : omp_out.sum += omp_in.weight() == 3 ? omp_in.sum : 0)                     \
    initializer(omp_priv = Linked{0, &omp_orig, 0})

#pragma omp declare reduction(top:long : omp_out = omp_in > omp_out ? omp_in : omp_out) initializer(omp_priv = omp_orig)

int main() {
  for (volatile int choice = 0; choice < 2; choice = choice + 1) {
    const bool forks = choice, always = choice >= 0;
    Linked linked{0, nullptr, 3};
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(40)                                         \
    reduction(weigh : linked) if (parallel : forks)
    for (int i = 0; i < 400; i++)
      linked.sum += i;
    CHECK(linked.sum, 399 * 200);

    long count = 0;
#pragma omp target teams num_teams(2) thread_limit(40) reduction(+ : count)
#pragma omp parallel for if (always)
    for (int i = 0; i < 100; i++) {
#pragma omp atomic
      count++;
    }
    CHECK(count, 200);
  }

  // Each round's copies start from what the round before has left.
  long level = 0;
#pragma omp target teams num_teams(1) thread_limit(64) reduction(top : level)
#pragma omp parallel
  for (int round = 0; round < 4; round++) {
#pragma omp for reduction(top : level)
    for (int i = 0; i < 300; i++)
      level += i == 77;
  }
  CHECK(level, 4);
  return verdict();
}
