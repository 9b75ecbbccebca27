// The calls around a construct that maps or unmaps data.
#pragma once

#include "libomptarget.h"

// Gives the function that the construct is to call, and fills `NewTypes` with its map types. `Kind` has the bits that
// start with `DATA_`.
extern "C" DataFunction *__warpfold_start_data_v1(i64 Device, u32 Count, char **Bases, char **Begins, i64 *Sizes,
                                                  i64 *Types, void **Mappers, u32 Kind, i64 *NewTypes, void **State);
extern "C" void __warpfold_finish_data_v1(void *State);
