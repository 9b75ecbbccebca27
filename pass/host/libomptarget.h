// The runtime's own calls of libomptarget's functions for data.
//
// Those that map and unmap are found at run time, since a file that names them is taken for one without the plugin.
#pragma once

#include "loaded_objects.h"

namespace {

using DataFunction = void(void *Location, i64 Device, int Count, char **Bases, char **Begins, i64 *Sizes, i64 *Types,
                          void **Names, void **Mappers);

// `Kind` has DATA_EXITS and DATA_NOWAIT.
DataFunction *dataFunction(u32 Kind) {
  static constexpr char Names[][40] = {"__tgt_target_data_begin_mapper", "__tgt_target_data_end_mapper",
                                       "__tgt_target_data_begin_nowait_mapper", "__tgt_target_data_end_nowait_mapper"};
  static_assert(contract::DATA_EXITS == 1 && contract::DATA_NOWAIT == 2);
  static DataFunction *Known[4];
  DataFunction *Function = __atomic_load_n(&Known[Kind], __ATOMIC_RELAXED);
  if (Function)
    return Function;
  if (!dlsym || !bind(Function, nullptr, Names[Kind]))
    dprintf(2, "warpfold: cannot find %s; link with -ldl\n", Names[Kind]), __builtin_abort();
  __atomic_store_n(&Known[Kind], Function, __ATOMIC_RELAXED);
  return Function;
}

INLINE void callWith(DataFunction *Function, Range Bytes, i64 Type, int Device) {
  i64 Size = Bytes.bytes();
  Function(nullptr, Device, 1, &Bytes.Begin, &Bytes.Begin, &Size, &Type, nullptr, nullptr);
}

// Takes references to a block that is present, or gives them up.
INLINE void changeCount(Range Block, i64 By, int Device) {
  for (i64 Left = By < 0 ? -By : By; Left; Left--)
    callWith(dataFunction(By < 0 ? contract::DATA_EXITS : 0), Block, contract::MAP_IMPLICIT, Device);
}

// It leaves attached pointers as they are, on both sides.
INLINE void update(Range Bytes, i64 Direction, int Device) {
  callWith(__tgt_target_data_update_mapper, Bytes, Direction, Device);
}

INLINE bool transfer(void *To, const void *From, u64 Bytes, int ToDevice, int FromDevice) {
  return To && From && !omp_target_memcpy(To, From, Bytes, 0, 0, ToDevice, FromDevice);
}

// Whether a clause has mapped this address, or a later part of its variable. That is how libomptarget translates a
// pointer, and as a member the entry takes no reference.
INLINE bool hasMappedPart(char *Address, int Device) {
  char *Answer = Address;
  i64 Size = 0, Type = contract::MAP_RETURN | contract::MAP_IMPLICIT | i64(1) << contract::MAP_PARENT_SHIFT;
  dataFunction(0)(nullptr, Device, 1, &Answer, &Address, &Size, &Type, nullptr, nullptr);
  return Answer && Answer != Address;
}

// libomptarget enters a program's or a library's `declare target` variables in its table only at the next construct.
INLINE bool isPresentAtLast(char *Address, int Device) {
  return omp_target_is_present(Address, Device) ||
         (anyLoadedObject([&](const LoadedObject &Object) { return holdsAddress(Object, Address); }) &&
          (hasMappedPart(Address, Device), omp_target_is_present(Address, Device)));
}

} // namespace
