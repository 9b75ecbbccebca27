// The runtime's own calls of libomptarget's functions for data.
//
// Those that map and unmap are found at run time, since a file that names them is taken for one without the plugin.
#pragma once

#include "loaded_objects.h"

using DataFunction = void(void *Location, i64 Device, int Count, char **Bases, char **Begins, i64 *Sizes, i64 *Types,
                          void **Names, void **Mappers);

extern "C" {
// One for each value of the bits DATA_EXITS and DATA_NOWAIT.
[[gnu::weak, gnu::visibility("hidden")]] DataFunction *__warpfold_data_functions_v1[4];
}

namespace {

// A later search could wait for a library's constructor, which may be waiting for the construct.
BEFORE_REGISTRATION void findDataFunctions() {
  static constexpr char Names[][40] = {"__tgt_target_data_begin_mapper", "__tgt_target_data_end_mapper",
                                       "__tgt_target_data_begin_nowait_mapper", "__tgt_target_data_end_nowait_mapper"};
  static_assert(contract::DATA_EXITS == 1 && contract::DATA_NOWAIT == 2);
  for (u32 Kind = 0; Kind < 4 && dlsym; Kind++)
    if (!__warpfold_data_functions_v1[Kind])
      bind(__warpfold_data_functions_v1[Kind], nullptr, Names[Kind]);
}

DataFunction *dataFunction(u32 Kind) {
  DataFunction *&Function = __warpfold_data_functions_v1[Kind];
  // Another library's constructor may get here first.
  if (!Function && (findDataFunctions(), !Function))
    dprintf(2, "warpfold: dlsym cannot find libomptarget's functions; link with -ldl\n"), __builtin_abort();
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

// Attaches a pointer in a block to an array that is present. As a member the entry takes no reference to the block.
INLINE void attach(char *Pointer, char *InArray, int Device) {
  i64 Size = 0, Type = contract::MAP_POINTER_AND_OBJECT | i64(1) << contract::MAP_PARENT_SHIFT;
  for (u32 Exits = 0; Exits <= contract::DATA_EXITS; Exits++)
    dataFunction(Exits)(nullptr, Device, 1, &Pointer, &InArray, &Size, &Type, nullptr, nullptr);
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
