// dynamic_cast and typeid give what the language demands, on the host and in many threads of a kernel.
// warpfold-check: flags -Wno-potentially-evaluated-expression -Wno-unevaluated-expression
#include "parts/casts.h"
#include "parts/check.h"
#include "parts/typeids.h"

int main() {
  int wrong_cast = 0, wrong_typeid = 0;
  unsigned long hashes = 0;
#pragma omp target teams distribute parallel for reduction(max : wrong_cast, wrong_typeid, hashes)
  for (int i = 0; i < 40; i++)
    wrong_cast = casts(), wrong_typeid = typeids(), hashes = hash_codes();
  CHECK(casts(), 0);
  CHECK(typeids(), 0);
  CHECK(wrong_cast, 0);
  CHECK(wrong_typeid, 0);
  CHECK(hashes == hash_codes(), true);
  return verdict();
}
