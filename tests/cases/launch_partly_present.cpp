// Where only one member of a variable is on the device, the construct's implicit map finds that member.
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

// Several launches, since a copy is kept only for bytes that repeat.
void other_parts() {
  union {
    double wide[2];
    int narrow[4];
  } either{};
  long words[4] = {};
  int *member = &either.narrow[1];
  char *bytes = reinterpret_cast<char *>(words);
#pragma omp target data map(member[0 : 1], bytes[9 : 2])
  {
#pragma omp target
    either.narrow[1] = 5, reinterpret_cast<char *>(words)[10] = 2;
    for (int launch = 0; launch < 5; launch++) {
      int sum;
#pragma omp target map(from : sum)
      sum = either.narrow[1] + reinterpret_cast<char *>(words)[10];
      CHECK(sum, 7);
    }
  }
  CHECK(*member, 5), CHECK(bytes[10], 2);
}

int main() {
  other_parts();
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
