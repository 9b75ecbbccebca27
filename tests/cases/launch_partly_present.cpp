// Where only one member of a reduction variable is on the device, the construct's implicit map finds that member.
// warpfold-check: flags -fopenmp-version=51
#include "parts/check.h"

struct Tally {
  int tag;
  char unit;
  long spare[9], total;
};
#pragma omp declare reduction(+ : Tally : omp_out.total += omp_in.total) initializer(omp_priv = Tally{})

void add_to(Tally &tally) {
#pragma omp target teams distribute parallel for reduction(+ : tally)
  for (int i = 0; i < 100; i++)
    tally.total += i;
}

int main() {
  Tally tally{1, 'm', {}, 50};
#pragma omp target data map(tofrom : tally.total)
  {
    add_to(tally);
    CHECK(tally.total, 50);
  }
  CHECK(tally.total, 5000);
  add_to(tally);
  CHECK(tally.total, 9950);
  CHECK(tally.tag, 1);
  return verdict();
}
