// The verdict that the cases share passes only if it has seen values, and all were right.
// RUN: %clang -I %cases %s -o %t
// RUN: %t 7 7 | FileCheck %s --check-prefix=RIGHT
// RUN: not %t 7 8 | FileCheck %s --check-prefix=WRONG
// RUN: not %t | FileCheck %s --check-prefix=NOTHING
// RIGHT: PASS 0 of 2 values wrong
// WRONG: FAIL 1 of 2 values wrong
// NOTHING: FAIL 0 of 0 values wrong

#include "parts/check.h"
#include <stdlib.h>

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++)
    CHECK(atoi(arguments[i]), 7);
  return verdict();
}
