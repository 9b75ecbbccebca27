// Keeps `target update` from taking a hollow block for the program's.
//
// To OpenMP those members are not there. libomptarget would bring back their old values, or leave the record behind.

#include "closed_world.h"

// This comes before the construct.
extern "C" void __warpfold_before_update_v1(i64 Device, u32 Count, char **Bases, char **Begins, i64 *Sizes,
                                            i64 *Types) {
  const KernelArguments A{0, Count, Bases, Begins, Sizes, Types};
  if (HollowBlocks::areNone() || !resolveDevice(Device) || !checkWorld())
    return;
  const HollowBlocks Blocks(Device);
  for (u32 I = 0; I < Count; I++)
    if (Types[I] & (contract::MAP_TO | contract::MAP_FROM))
      Blocks.refreshCounted(mappedBy(A, I));
}
