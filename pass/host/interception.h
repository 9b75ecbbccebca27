// Takes the calls by which every file maps and unmaps data, whether or not it was built with the plugin.
//
// The program or library defines libomptarget's entry points itself. The copy that the dynamic linker finds first
// counts references, and then calls libomptarget's own.
#pragma once

#include "offload.h"

enum EntryPoint { Begin, BeginNowait, End, EndNowait, EntryPoints };
constexpr char EntryNames[EntryPoints][40] = {"__tgt_target_data_begin_mapper", "__tgt_target_data_begin_nowait_mapper",
                                              "__tgt_target_data_end_mapper", "__tgt_target_data_end_nowait_mapper"};

struct Definitions {
  // libomptarget's.
  void *Original;
  // The one that this library's calls would reach if it hid nothing.
  void *First;
  // Whether every other library's reach it too.
  bool IsGlobal;
};

extern "C" {
[[gnu::weak, gnu::visibility("hidden")]] Definitions __warpfold_entry_points_v1[EntryPoints];
}

namespace {

const Definitions &definitionsOf(EntryPoint Which) {
  Definitions &Known = __warpfold_entry_points_v1[Which];
  if (__atomic_load_n(&Known.Original, __ATOMIC_ACQUIRE))
    return Known;
  const char *Name = EntryNames[Which];
  void *Original = dlvsym ? dlvsym(nullptr, Name, OffloadVersion) : nullptr;
  if (!Original)
    dprintf(2, "warpfold: libomptarget has no %s of version %s\n", Name, OffloadVersion), __builtin_trap();
  void *Global = dlsym(dlopen(nullptr, OpenLazily), Name);
  __atomic_store_n(&Known.First, Global ? Global : dlsym(nullptr, Name), __ATOMIC_RELAXED);
  __atomic_store_n(&Known.IsGlobal, Global != nullptr, __ATOMIC_RELAXED);
  __atomic_store_n(&Known.Original, Original, __ATOMIC_RELEASE);
  return Known;
}

// A later search could wait for a library's constructor, which may be waiting for the construct.
BEFORE_REGISTRATION void findDefinitions() {
  for (int Which = 0; Which < EntryPoints; Which++)
    definitionsOf(EntryPoint(Which));
}

// Whether its dynamic symbols include an entry point.
INLINE bool namesEntryPoint(const LoadedObject &Object) {
  u64 Names = 0, Bytes = 0;
  for (const Segment *S = Object.Segments; S != Object.Segments + Object.Count; S++)
    if (S->Type == DynamicSegment)
      for (const u64 *Tag = reinterpret_cast<u64 *>(Object.Base + S->Address); *Tag; Tag += 2)
        Names = *Tag == DynamicNames ? Tag[1] : Names, Bytes = *Tag == DynamicNamesBytes ? Tag[1] : Bytes;
  // The loader relocates the address only where the segment is writable.
  Names += Names < Object.Base ? Object.Base : 0;
  for (const char *Name : EntryNames)
    if (memmem(reinterpret_cast<char *>(Names), Bytes, Name, strlen(Name)))
      return true;
  return false;
}

// A library that `dlopen` has loaded takes no calls of the others, so it must be libomptarget's only caller.
INLINE bool seesEveryConstruct() {
  if (definitionsOf(Begin).IsGlobal)
    return true;
  // The number of loads at the last search, and then a bit for its answer.
  static u64 Last;
  struct Search {
    u64 Answer, Users;
  } Now{};
  const auto Visit = [](LoadedObject *Object, u64, void *Data) -> int {
    auto &Now = *static_cast<Search *>(Data);
    Now.Answer = __atomic_load_n(&Last, __ATOMIC_RELAXED);
    if (Now.Answer >> 1 == Object->Loads)
      return true;
    // Two are this library and libomptarget.
    Now.Users += namesEntryPoint(*Object), Now.Answer = Object->Loads << 1 | (Now.Users <= 2);
    return false;
  };
  dl_iterate_phdr(Visit, &Now);
  __atomic_store_n(&Last, Now.Answer, __ATOMIC_RELAXED);
  return Now.Answer & 1;
}

} // namespace
