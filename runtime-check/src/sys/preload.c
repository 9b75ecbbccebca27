// Prepares a host run before its program starts. program/reference.rs preloads it.
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

// From LLVM 19 on, only a program with device code starts libomptarget, and its routines crash in any other.
extern void __tgt_rtl_init(void) __attribute__((weak));

__attribute__((constructor)) static void prepare(void) {
  if (__tgt_rtl_init)
    __tgt_rtl_init();
  const char *rounding = getenv("WARPFOLD_CHECK_ROUNDING");
  if (rounding)
    fesetround(strcmp(rounding, "up") == 0 ? FE_UPWARD : FE_DOWNWARD);
}
