// What one thread stores in a kernel's parameter reaches the others, and a team finds its way among several regions.
#include "parts/check.h"
#include <initializer_list>
#include <omp.h>

constexpr int threads = 64;
int seen[threads];

#define TEAM _Pragma("omp target teams num_teams(1) thread_limit(threads) map(seen)")
#define REGION _Pragma("omp parallel num_threads(threads)")
#define ME omp_get_thread_num()

static void expect(int want) {
  for (int &each : seen)
    CHECK(each, want), each = 0;
}

static void meet() {
#pragma omp barrier
}

static void changed(int number, char small, float real) {
  TEAM {
    int unused = 0;
    REGION seen[ME] = number + small + real + unused;
  }
  expect(number + small + real);

  // The barrier is in a function.
  TEAM {
    int zero = 0;
    REGION {
      if (ME == 40)
        number += 7;
      meet();
      seen[ME] = number + zero;
    }
  }
  expect(number + 7);

  // Every thread stores, but in turn.
  TEAM {
    int one = 1;
    REGION {
      for (int turn = 0; turn < threads; turn++) {
        if (turn == ME)
          small += one;
        meet();
      }
      seen[ME] = small;
    }
  }
  expect(small + threads);

  // Only atomics order the store and the loads.
  TEAM {
    int ready = 0;
    REGION {
      if (ME == 0) {
        real *= 2;
        __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
      }
      while (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE))
        ;
      seen[ME] = real;
    }
  }
  expect(2 * real);

  // The end of the region orders them, for its next run or for the sequential code.
  TEAM for (int round = 0; round < threads; round++) { REGION if (ME == round) seen[ME] = number++ - round; }
  expect(number);
  TEAM {
    REGION if (ME == 33) number = 99;
    for (int at = 0; at < threads; at++)
      seen[at] = number;
  }
  expect(99);
}

static void branches(int way) {
  TEAM {
    REGION seen[ME] = 1;
    if (way & 1)
      REGION seen[ME] += 2;
    for (int round = 0; round < way / 2; round++) {
      REGION seen[ME] *= 3;
      if (round == 2)
        break;
      REGION seen[threads - 1 - ME] += round;
    }
    if (way > 100) {
      REGION seen[ME] = 0;
      __builtin_trap();
    }
    REGION seen[ME] += 5;
    seen[1] = seen[threads - 1];
  }
  const int first = way & 1 ? 3 : 1, afterRounds[] = {first, 3 * first, 9 * first + 1, 27 * first + 3};
  expect(afterRounds[way / 2 < 3 ? way / 2 : 3] + 5);
}

int main(int argc, char **) {
  changed(argc + 4, argc + 2, argc + 8);
  for (int way : {0, 1, 2, 5, 6, 9})
    branches(way);
  return verdict();
}
