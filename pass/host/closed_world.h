// Proves that the runtime sees every construct of the process that maps or unmaps data.
//
// A file that was built with the plugin does not name libomptarget's functions for those. So a program or library that
// does name them has a construct which is not seen. One whose constructs go to other records has a note that says so.
#pragma once

#include "hollow_blocks.h"

// The note leads to a word that the dynamic linker binds as it does the code's own references to the records.
#define NOTE_NAME "Warpfold records"
#define ANNOUNCE_RECORDS                                                                                               \
  asm(".pushsection .data.rel.ro.warpfold, \"aw\"\n.balign 8\n1: .quad __warpfold_records_v1\n.popsection\n"           \
      ".pushsection .note.warpfold, \"a\", %note\n.balign 4\n.long 17, 4, 1\n.asciz \"" NOTE_NAME "\"\n"               \
      ".balign 4\n.long 1b - .\n.popsection")

namespace {

INLINE bool hasOtherRecords(const LoadedObject &Object) {
  constexpr u64 PaddedName = 20;
  static_assert(sizeof NOTE_NAME == 17);
  return anySegment(Object, NoteSegment, [](Range Notes) {
    while (auto *Name = static_cast<char *>(memmem(Notes.Begin, Notes.bytes(), NOTE_NAME, sizeof NOTE_NAME))) {
      Notes.Begin = Name + PaddedName;
      if (*reinterpret_cast<void **>(Notes.Begin + *reinterpret_cast<int *>(Notes.Begin)) != &Shared)
        return true;
    }
    return false;
  });
}

INLINE bool hasUnseenConstructs(const LoadedObject &Object, const void *InLibomptarget) {
  return !holdsAddress(Object, InLibomptarget) &&
         (hasDynamicName(Object, "__tgt_target_data_begin") || hasDynamicName(Object, "__tgt_target_data_end") ||
          hasOtherRecords(Object));
}

// Gives whether the world is closed. Where a construct may have been missed, what the counts have shown is dropped.
bool checkWorld() {
  if (__atomic_load_n(&Shared.IsOpen, __ATOMIC_ACQUIRE))
    return false;
  const void *InLibomptarget = reinterpret_cast<void *>(dataFunction(0));
  u64 Loads = 0, Unloads = 0;
  bool IsKnown = false;
  const bool IsOpen = anyLoadedObject([&](const LoadedObject &Object) {
    Loads = Object.Loads, Unloads = Object.Unloads;
    IsKnown = Loads == __atomic_load_n(&Shared.Loads, __ATOMIC_ACQUIRE) &&
              Unloads == __atomic_load_n(&Shared.Unloads, __ATOMIC_ACQUIRE);
    return IsKnown || hasUnseenConstructs(Object, InLibomptarget);
  });
  if (IsKnown)
    return !__atomic_load_n(&Shared.IsOpen, __ATOMIC_ACQUIRE);
  HollowBlocks Blocks(0);
  // A library may also have come and gone.
  if (IsOpen || (Loads > Shared.Loads && Unloads > Shared.Unloads)) {
    Shared.HasMissed = true;
    for (; Blocks.Device < MostDevices; Blocks.Device++)
      Blocks.stopCounting(allMemory());
  }
  __atomic_store_n(&Shared.IsOpen, Shared.IsOpen || IsOpen, __ATOMIC_RELEASE);
  if (Loads >= Shared.Loads && Unloads >= Shared.Unloads)
    __atomic_store_n(&Shared.Unloads, Unloads, __ATOMIC_RELEASE),
        __atomic_store_n(&Shared.Loads, Loads, __ATOMIC_RELEASE);
  return !Shared.IsOpen;
}

} // namespace
