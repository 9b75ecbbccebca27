// The records about mappings that a program shares with its libraries.
#pragma once

#include "offload.h"

struct SharedRecords {
  // It guards the rest.
  bool IsLocked;
  // Whether some file's constructs are not seen, and whether any may have gone unseen since the counts were last used.
  bool IsOpen, HasMissed;
  // The dynamic linker's counters when that was found out.
  u64 Loads, Unloads;
  // The roots of two trees, and the head of a list.
  void *HollowBlocks, *CountedBlocks, *StandIns;
};

extern "C" {
[[gnu::weak, gnu::used]] SharedRecords __warpfold_records_v1;
}

static constexpr SharedRecords &Shared = __warpfold_records_v1;
