// Reductions of array sections whose length is known only at run time.
//
// A record holds one copy of each of a site's sections, and lives in an arena. Where that has no room for a record for
// each thread or team, they take turns, a round at a time. Clang's own loops construct objects; after each round
// elements are folded into the originals and destroyed here, in an order that depends only on the sizes.
#pragma once

#include "meeting.h"
#include "objects.h"
#include "pages.h"

// What the teams of one launch share. A launch waits for an earlier one that has the same entry.
struct Gathering {
  u32 launch, round;
  char *block;
};
constexpr u32 Gatherings = 128;

struct SectionArena {
  Pages pages;
  Gathering gatherings[Gatherings];
};
static_assert(sizeof(SectionArena) <= ArenaBytes + contract::SECTION_ARENA_STATE_BYTES);

extern "C" {
CONSTANT SectionArena *HOOK(section_arena)();
CONSTANT u32 HOOK(section_count)();
void HOOK(combine_element)(u32 section, char *into, char *from);
void HOOK(destroy_element)(u32 section, char *element);
// Whether the elements are numbers of up to 8 bytes under a built-in operator, and the bits that those start with.
CONSTANT char HOOK(has_numbers)();
u64 HOOK(identity)(u32 section);
}

// The plugin fills in the first three.
struct Section {
  char *original;
  long count;
  u64 elementSize;
  char *copy;
};
static_assert(sizeof(Section) == 8 * contract::SECTION_WORDS);

// What `place` leaves for `reduce`. The plugin reserves the space.
struct Copies {
  // A header, and then the records.
  char *block;
  u64 recordBytes;
  // The threads or teams that get a copy, and how many do in each round.
  u32 members, records;
  // How often a thread has waited for its team, between rounds.
  u32 waits;
};
static_assert(sizeof(Copies) <= 8 * contract::SECTION_COPIES_WORDS);

constexpr u32 Arity = 8, MostRecords = 2048;

struct TeamHeader {
  u32 arrivals;
  // Thread 0's. In an SPMD kernel the others may have originals of their own, which do not count.
  char *originals[];
};
struct GridHeader {
  // For each node of the tree over the records, how many of its children are done.
  u32 arrivals[MostRecords / (Arity - 1) + 4];
};

INLINE u64 aligned(u64 bytes) { return (bytes + HOOK(record_align)() - 1) & -HOOK(record_align)(); }
INLINE u64 bytesOf(const Section &section) { return aligned(section.count * section.elementSize); }
INLINE u64 teamHeaderBytes() { return aligned(sizeof(TeamHeader) + HOOK(section_count)() * sizeof(char *)); }
INLINE u64 gridHeaderBytes() { return aligned(sizeof(GridHeader)); }

// Gives a record's size, which is never 0.
INLINE u64 measure(Section *sections) {
  u64 bytes = HOOK(record_align)();
  for (u32 at = 0; at < HOOK(section_count)(); at++) {
    // A section with no rows ends before it starts.
    if (sections[at].count < 0)
      sections[at].count = 0;
    bytes += bytesOf(sections[at]);
  }
  return bytes == HOOK(record_align)() ? bytes : bytes - HOOK(record_align)();
}

INLINE void pointAt(Section *sections, char *record) {
  for (u32 at = 0; at < HOOK(section_count)(); record += bytesOf(sections[at++]))
    sections[at].copy = record;
}

// How many of the `wanted` records there is room for. Stops the program if that is less than `needed`.
INLINE u32 recordsFor(u64 recordBytes, u64 headerBytes, u32 wanted, u32 needed, bool speaks) {
  const u64 room = (ArenaBytes - headerBytes) / recordBytes;
  if (room < needed && speaks) {
    u64 arguments[] = {needed, recordBytes, ArenaBytes >> 20};
    vprintf("warpfold: a reduction needs %llu private copies of %llu bytes at once, and has %llu MiB for them; "
            "use a shorter section, fewer threads, or a loop with a static schedule\n",
            arguments);
    __builtin_trap();
  }
  return room < wanted ? room : wanted;
}

// The threads that share the work of folding.
struct Crew {
  u32 member, size;
};

INLINE u64 loadNumber(const char *at, u64 size) {
  return size == 8 ? *(u64 *)at : size == 4 ? *(u32 *)at : size == 2 ? *(unsigned short *)at : *at;
}

INLINE void storeNumber(char *at, u64 size, u64 bits) {
  size == 8 ? *(u64 *)at = bits : size == 4 ? *(u32 *)at = bits : size == 2 ? *(unsigned short *)at = bits : *at = bits;
}

// One thread would take far longer over its own copy.
INLINE void fillNumbers(const Section *sections, char *records, u64 step, u32 count, Crew crew) {
  for (u32 at = 0; HOOK(has_numbers)() && at < HOOK(section_count)(); records += bytesOf(sections[at++])) {
    const u64 size = sections[at].elementSize, identity = HOOK(identity)(at);
    const u32 length = sections[at].count;
#pragma nounroll
    for (u32 task = crew.member; task < count * length; task += crew.size)
      storeNumber(records + task / length * step + task % length * size, size, identity);
  }
}

// A thread folds a run of elements at a time. The loads of numbers then overlap.
constexpr u32 NumbersInRun = 8;
INLINE u32 runsIn(const Section &section) {
  return HOOK(has_numbers)() ? (section.count + NumbersInRun - 1) / NumbersInRun : section.count;
}

// Leaves a number ready for the next round, and destroys an object. The elements of a run lie evenly apart.
extern "C" void ENTRY(fold_run)(const Section *sections, u32 at, u32 run, char *into, char *from) {
  const u64 size = sections[at].elementSize;
  if (!HOOK(has_numbers)()) {
    HOOK(combine_element)(at, into + run * size, from + run * size);
    return HOOK(destroy_element)(at, from + run * size);
  }
  const u32 length = sections[at].count, runs = runsIn(sections[at]);
  u64 left[NumbersInRun], right[NumbersInRun];
#pragma unroll
  for (u32 each = 0; each < NumbersInRun; each++) {
    // Past the end, it reads its first element again.
    const u64 offset = (run + each * runs < length ? run + each * runs : run) * size;
    left[each] = loadNumber(into + offset, size), right[each] = loadNumber(from + offset, size);
  }
  const u64 identity = HOOK(identity)(at);
#pragma unroll
  for (u32 each = 0; each < NumbersInRun; each++)
    if (const u32 index = run + each * runs; index < length) {
      HOOK(combine_element)(at, (char *)&left[each], (char *)&right[each]);
      storeNumber(into + index * size, size, left[each]), storeNumber(from + index * size, size, identity);
    }
}

extern "C" void HOOK(fold_run)(const Section *sections, u32 at, u32 run, char *into, char *from);

// Folds each group of `Arity` among `count` records, `step` bytes apart, into its first.
INLINE void foldGroups(const Section *sections, char *records, u64 step, u32 count, Crew crew) {
  for (u32 at = 0; at < HOOK(section_count)(); records += bytesOf(sections[at++])) {
    // An arena holds fewer than 2^32 elements.
    const u32 runs = runsIn(sections[at]), groups = (count + Arity - 1) / Arity;
#pragma nounroll
    for (u32 task = crew.member; task < groups * runs; task += crew.size) {
      const u32 first = task / runs * Arity;
#pragma nounroll
      for (u32 child = 1; child < min(Arity, count - first); child++)
        HOOK(fold_run)(sections, at, task % runs, records + first * step, records + (first + child) * step);
    }
  }
}

template <class Original> INLINE void foldIntoOriginals(const Section *sections, char *record, Crew all, Original of) {
  for (u32 at = 0; at < HOOK(section_count)(); record += bytesOf(sections[at++])) {
    char *const original = of(at);
    // No other thread can reach a stack.
    const Crew crew = __nvvm_isspacep_local(original) ? Crew{all.member == 0 ? 0 : ~0u, 1} : all;
#pragma nounroll
    for (u32 run = crew.member; run < runsIn(sections[at]); run += crew.size)
      HOOK(fold_run)(sections, at, run, original, record);
  }
}

template <class Sync> INLINE u64 fromLeader(u64 value, Crew crew, Sync sync) {
  if (crew.size == 1)
    return value;
  if (crew.member == 0)
    *HOOK(team_word)() = value;
  sync();
  value = *HOOK(team_word)();
  sync();
  return value;
}

// Within a team.

INLINE Crew teamOf(const Copies &copies) { return {copies.members == 1 ? 0 : threadId(), copies.members}; }

INLINE void syncRound(Copies &copies) {
  if (copies.members == 1)
    return;
  if (copies.records == copies.members)
    return syncTeam(copies.members);
  // Lanes of one warp wait in different places, which a hardware barrier does not allow.
  u32 *const arrivals = &reinterpret_cast<TeamHeader *>(copies.block)->arrivals;
  copies.waits++;
  __nvvm_membar_cta();
  fetchAdd(arrivals, 1u);
  while (peek(arrivals) < copies.waits * copies.members)
    ;
  __nvvm_membar_cta();
}

// Every thread of the team helps to fold each of these rounds, before or after its own.
extern "C" void ENTRY(fold_rounds)(Section *sections, Copies &copies, u32 round, u32 end) {
  char *const records = copies.block + teamHeaderBytes();
#pragma nounroll
  for (; round < end; round++) {
    u64 step = copies.recordBytes;
    u32 count = min(copies.records, copies.members - round * copies.records);
#pragma nounroll
    for (syncRound(copies); count > 1; count = (count + Arity - 1) / Arity, step *= Arity) {
      foldGroups(sections, records, step, count, teamOf(copies));
      syncRound(copies);
    }
    foldIntoOriginals(sections, records, teamOf(copies), [&](u32 at) INLINE_LAMBDA {
      return reinterpret_cast<TeamHeader *>(copies.block)->originals[at];
    });
    if ((round + 1) * copies.records < copies.members)
      syncRound(copies);
  }
}

extern "C" void HOOK(fold_rounds)(Section *sections, Copies &copies, u32 round, u32 end);

// Every thread constructs its own objects afterwards.
extern "C" void ENTRY(place_sections)(Section *sections, Copies &copies, u32 flags) {
  const u32 threads = copies.members = HOOK(threads)();
  const Crew team = teamOf(copies);
  if (threads == 1)
    HOOK(sequential_only)();
  copies.waits = 0;
  copies.recordBytes = measure(sections);
  const u32 needed = flags & contract::SECTIONS_IN_TURNS ? 1 : threads;
  copies.records = recordsFor(copies.recordBytes, teamHeaderBytes(), threads, needed, team.member == 0);

  char *block = nullptr;
  if (team.member == 0) {
    const u32 hint = threads == 1 ? teamId() * blockSize() + threadId() : teamId();
    block = allocatePages(HOOK(section_arena)()->pages, teamHeaderBytes() + copies.records * copies.recordBytes, hint);
    TeamHeader &header = *reinterpret_cast<TeamHeader *>(block);
    header.arrivals = 0;
    for (u32 at = 0; at < HOOK(section_count)(); at++)
      header.originals[at] = sections[at].original;
  }
  copies.block = (char *)fromLeader(u64(block), team, [&]() INLINE_LAMBDA { syncTeam(threads); });
  fillNumbers(sections, copies.block + teamHeaderBytes(), copies.recordBytes, copies.records, team);
  if (HOOK(has_numbers)() && threads > 1)
    syncTeam(threads);
  HOOK(fold_rounds)(sections, copies, 0, team.member / copies.records);
  pointAt(sections, copies.block + teamHeaderBytes() + team.member % copies.records * copies.recordBytes);
}

extern "C" void ENTRY(reduce_sections)(Section *sections, Copies &copies) {
  const Crew team = teamOf(copies);
  HOOK(fold_rounds)(sections, copies, team.member / copies.records, (team.size - 1) / copies.records + 1);
  if (team.size > 1)
    syncTeam(team.size);
  if (team.member == 0)
    freePages(HOOK(section_arena)()->pages, copies.block, teamHeaderBytes() + copies.records * copies.recordBytes);
}

// Across teams. In an SPMD kernel all threads make these calls, and share the team's copy.

INLINE Crew blockCrew() { return HOOK(is_spmd)() ? Crew{threadId(), blockSize()} : Crew{0, 1}; }
INLINE Gathering &gathering() { return HOOK(section_arena)()->gatherings[launchId() % Gatherings]; }

// For one thread of each team. The first to come allocates for the whole launch.
INLINE char *joinLaunch(u64 bytes, u32 nodes, u32 round) {
  Gathering &shared = gathering();
  u32 owner;
  do
    owner = swapIf(&shared.launch, 0u, launchId());
  while (owner != 0 && owner != launchId());
  if (owner == 0) {
    char *const block = allocatePages(HOOK(section_arena)()->pages, bytes, launchId());
#pragma nounroll
    for (u32 node = 0; node < nodes; node++)
      reinterpret_cast<GridHeader *>(block)->arrivals[node] = 0;
    deviceFence();
    poke(&shared.block, block);
  }
  // Like the stock runtime, this relies on the GPU starting teams in order.
  while (!peek(&shared.block) || peek(&shared.round) != round)
    ;
  deviceFence();
  return peek(&shared.block);
}

// For one thread, once no team needs the block.
INLINE void leaveLaunch(char *block, u64 bytes) {
  Gathering &shared = gathering();
  deviceFence();
  poke(&shared.round, 0u);
  poke<char *>(&shared.block, nullptr);
  freePages(HOOK(section_arena)()->pages, block, bytes);
  exchange(&shared.launch, 0u);
}

INLINE u64 gridBytes(const Copies &copies) { return gridHeaderBytes() + copies.records * copies.recordBytes; }

// Gives the number of teams that get a copy, and so may be given work. If `flags` allow, that is as many as the arena
// can serve at once: a team that had to wait would only add copies to fold.
extern "C" u32 ENTRY(place_team_sections)(Section *sections, Copies &copies, u32 flags) {
  const Crew block = blockCrew();
  if (!HOOK(is_spmd)())
    HOOK(sequential_only)();
  copies.recordBytes = measure(sections);
  copies.members = teamCount();
  if (flags & contract::SECTIONS_ANY_TEAM) {
    const u64 each = copies.recordBytes * (flags & contract::SECTIONS_IN_THREADS ? 2 * blockSize() : 2);
    copies.members = each >= ArenaBytes ? 1 : min(teamCount(), ArenaBytes / each);
  }
  copies.records =
      recordsFor(copies.recordBytes, gridHeaderBytes(), min(copies.members, MostRecords), 1, block.member == 0);
  if (teamId() < copies.members) {
    const u32 nodes = copies.records / (Arity - 1) + 4;
    const u64 joined = block.member == 0 ? u64(joinLaunch(gridBytes(copies), nodes, teamId() / copies.records)) : 0;
    copies.block = (char *)fromLeader(joined, block, []() INLINE_LAMBDA { __syncthreads(); });
    pointAt(sections, copies.block + gridHeaderBytes() + teamId() % copies.records * copies.recordBytes);
    fillNumbers(sections, sections[0].copy, 0, 1, block);
  } else {
    pointAt(sections, HOOK(section_arena)()->pages.bytes);
  }
  return copies.members;
}

// Whichever team completes a node of the tree folds its children. The one that completes the root ends the round.
extern "C" void ENTRY(reduce_team_sections)(Section *sections, Copies &copies) {
  if (teamId() >= copies.members)
    return;
  const Crew block = blockCrew();
  char *const records = copies.block + gridHeaderBytes();
  const u32 round = teamId() / copies.records, left = copies.members - round * copies.records;
  u32 *arrivals = reinterpret_cast<GridHeader *>(copies.block)->arrivals;
  u64 step = copies.recordBytes;
  syncSequentialCode();
#pragma nounroll
  for (u32 nodes = min(copies.records, left), node = teamId() % copies.records; nodes > 1; step *= Arity) {
    node /= Arity;
    const u32 children = min(Arity, nodes - node * Arity);
    const bool isLast = block.member == 0 && arriveLast(&arrivals[node], children);
    if (!fromLeader(isLast, block, []() INLINE_LAMBDA { __syncthreads(); }))
      return;
    foldGroups(sections, records + node * Arity * step, step, children, block);
    syncSequentialCode();
    nodes = (nodes + Arity - 1) / Arity;
    arrivals += nodes;
  }
  foldIntoOriginals(sections, records, block, [&](u32 at) INLINE_LAMBDA { return sections[at].original; });
  syncSequentialCode();
  if (block.member != 0)
    return;
  if (left <= copies.records)
    return leaveLaunch(copies.block, gridBytes(copies));
  deviceFence();
  poke(&gathering().round, round + 1);
}
