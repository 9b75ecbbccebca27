// Blocks of any size from a static arena, for any thread of any launch. One that finds no room waits for it.
#pragma once

#include "team.h"

constexpr u64 PageBytes = 4096, PagesInWord = 64;
constexpr u64 ArenaBytes = contract::SECTION_ARENA_BYTES, ArenaWords = ArenaBytes / PageBytes / PagesInWord;

// Files built by different releases meet in one program: a change of layout or protocol needs a new name.
struct Pages {
  char bytes[ArenaBytes];
  // A bit for each page that is in use.
  u64 used[ArenaWords];
};

// A block is part of one word of the map or several whole words. It starts at a multiple of its size, rounded up to a
// power of two, so that small blocks leave room for large ones.
struct Extent {
  u32 words, spacing;
  u64 mask;

  INLINE Extent of(u64 bytes) {
    const u32 pages = (bytes + PageBytes - 1) / PageBytes,
              spacing = pages == 1 ? 1 : 2u << (31 - __builtin_clz(pages - 1));
    return {u32((pages + PagesInWord - 1) / PagesInWord), spacing, pages >= PagesInWord ? ~0ul : (1ul << pages) - 1};
  }
};

INLINE void freeWords(u64 *first, u32 words, u64 mask) {
#pragma nounroll
  for (u32 word = 0; word < words; word++)
    fetchAdd(first + word, -mask);
}

// `hint` spreads those that ask at the same time over the arena.
INLINE char *allocatePages(Pages &arena, u64 bytes, u32 hint) {
  const Extent extent = Extent::of(bytes);
#pragma nounroll
  for (u32 place = hint;; place++) {
    const u32 page = place * extent.spacing % (ArenaWords * PagesInWord);
    u64 *const first = &arena.used[page / PagesInWord];
    const u64 mask = extent.mask << page % PagesInWord;
    u32 taken = 0;
#pragma nounroll
    while (taken < extent.words) {
      const u64 seen = peek(first + taken);
      if (seen & mask)
        break;
      taken += replace(first + taken, seen, seen | mask);
    }
    if (taken == extent.words) {
      deviceFence();
      return arena.bytes + page * PageBytes;
    }
    freeWords(first, taken, mask);
  }
}

INLINE void freePages(Pages &arena, char *block, u64 bytes) {
  const Extent extent = Extent::of(bytes);
  const u32 page = (block - arena.bytes) / PageBytes;
  deviceFence();
  freeWords(&arena.used[page / PagesInWord], extent.words, extent.mask << page % PagesInWord);
}
