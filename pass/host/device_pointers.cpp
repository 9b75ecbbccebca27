// Finds the device addresses for a `target data` construct that has only `use_device_ptr` and `use_device_addr`
// clauses.

#include "offload.h"

// Gives whether all are present. Their bases then hold the addresses, as libomptarget would have left them.
extern "C" bool __warpfold_find_pointers_v1(i64 Device, u32 Count, char **Bases, char **Begins, i64 *Sizes) {
  if (!resolveDevice(Device))
    return false;
  for (u32 I = 0; I < Count; I++)
    if (Sizes[I] || !Begins[I] || Bases[I] != Begins[I])
      return false;
  for (u32 I = 0; I < Count; I++)
    if (!(Bases[I] = static_cast<char *>(omp_get_mapped_ptr(Begins[I], Device)))) {
      __builtin_memcpy(Bases, Begins, Count * sizeof *Bases);
      return false;
    }
  return true;
}
