// Counts wrong values and prints the verdict, for cases that check many things.
#pragma once
#include <stdio.h>

static int checked, failed;

#define CHECK(got, want) check(#got, __LINE__, (double)(got), (double)(want))

static inline void check(const char *what, int line, double got, double want) {
  checked++;
  if (got != want && failed++ < 10)
    printf("line %d: %s is %.17g, want %.17g\n", line, what, got, want);
}

static inline int verdict(void) {
  // A case that checked nothing has shown nothing.
  const int passed = checked > 0 && failed == 0;
  printf("%s %d of %d values wrong\n", passed ? "PASS" : "FAIL", failed, checked);
  return !passed;
}
