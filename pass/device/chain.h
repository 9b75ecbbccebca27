// A scan of bytes across all teams of a launch, in one pass.
//
// Teams draw tiles from a counter, so a tile only ever waits for earlier ones, whose teams are running. The caller
// loops over `chain_next` and `chain_step` as it does within a team. After `chain_end`, the last team scans the
// iterations that fill no tile, and the others have none left.
//
// What precedes a tile is always grouped in the same way, whichever team has it and whenever:
//
//   ((first value + group 0) + group 1) + ... + the earlier tiles of its own group
//
// A group is 32 tiles, which a warp combines in a fixed tree. Its *link* holds its total, and later the total of all up
// to it. A tile takes the nearest link that is so far, and adds the groups after it one by one, as their own links
// will.
#pragma once

#include "scan.h"
#include "whole.h"

extern "C" {
// Dynamic shared memory through which a tile passes, if the launch has `stage_end` bytes of it.
CONSTANT char *HOOK(stage)();
CONSTANT u32 HOOK(stage_end)();
CONSTANT u32 HOOK(launch_bytes)();
}

constexpr u32 GroupTiles = WarpSize;
// A tag has room for their numbers.
constexpr u32 MostTiles = 1 << 30;
// The team's slots, after one for each warp: what precedes the tile in its group, and what precedes the group.
constexpr u32 NearSlot = 30, FarSlot = 31;

// The plugin reserves the space for this.
struct Chain {
  u32 tiles, tile;
  // In thread 0: the team's next tile, what `Board::readers` held when this one began, and whether it is its first.
  u32 ticket, readers, isFirst;
};
static_assert(sizeof(Chain) <= 8 * contract::CHAIN_WORDS);

// A record that passes between teams. Each of its words travels with a tag in one store, so it needs no fence.
struct Message {
  char *bytes;
  List list;

  static constexpr u32 MostWords = 32;
  INLINE u32 words() { return HOOK(record_size)() <= 4 ? 1 : (HOOK(record_size)() + 3) / 4; }
  INLINE u32 bytesIn(u32 word) { return min(4, HOOK(record_size)() - 4 * word); }

  INLINE Message temporary() {
    const Message message = {static_cast<char *>(HOOK(new_record)()), HOOK(new_list)()};
    HOOK(view)(message.list, message.bytes);
    return message;
  }

  __attribute__((always_inline)) void post(u64 *place, u32 tag) const {
#pragma unroll
    for (u32 word = 0; word < MostWords; word++)
      if (word < words()) {
        u32 part = 0;
        __builtin_memcpy(&part, bytes + 4 * word, bytesIn(word));
        poke(place + word, u64(tag) << 32 | part);
      }
  }

  // Gives the tag, or 0 if the words have different ones.
  __attribute__((always_inline)) u32 read(u64 *place) const {
    u32 tag = 0;
#pragma unroll
    for (u32 word = 0; word < MostWords; word++)
      if (word < words()) {
        const u64 both = peek(place + word);
        const u32 part = both;
        __builtin_memcpy(bytes + 4 * word, &part, bytesIn(word));
        tag = word == 0 || tag == both >> 32 ? both >> 32 : 0;
      }
    return tag;
  }
};

// The launch's entry of the pool. It has the total, a ring of links and a ring of tiles.
//
// A group writes to the rings once every tile of the group one lap earlier has read all that it needs. Those tiles have
// seen the totals of all before them, so the groups two laps earlier are done too. A link's last reader is 32 groups
// on.
struct Board {
  Scratch &scratch;

  INLINE Board ofTeam() { return {pool().entries[*HOOK(team_entry)()]}; }
  // The groups in a lap.
  INLINE u32 lap() { return min(64, (PooledBytes / (8 * Message::words()) - 1 - WarpSize) / (GroupTiles + 2)); }
  INLINE u32 links() { return 2 * lap() + WarpSize; }

  __attribute__((always_inline)) u64 *place(u32 index) const {
    return reinterpret_cast<u64 *>(scratch.records) + index * Message::words();
  }
  __attribute__((always_inline)) u64 *total() const { return place(0); }
  // Link 0 holds the first value, and link N belongs to group N - 1.
  __attribute__((always_inline)) u64 *link(u32 number) const { return place(1 + number % links()); }
  __attribute__((always_inline)) u64 *tile(u32 number) const {
    return place(1 + links() + number % (lap() * GroupTiles));
  }
  // Counts the tiles that are done with this group's place in the ring. Clearing the rings counts as a lap.
  __attribute__((always_inline)) u32 *readers(u32 group) const { return &scratch.turns[group % lap()]; }
  __attribute__((always_inline)) u32 *tickets() const { return &scratch.turns[MaxTeamSlots / 2]; }
};

INLINE u32 tileTag(u32 tile) { return tile + 1; }
INLINE u32 partialTag(u32 link) { return 2 * link + 1; }
INLINE u32 completeTag(u32 link) { return 2 * link + 2; }

extern "C" void ENTRY(chain_begin)(Chain &chain, Scan &scan, u32 items) {
  const u32 warps = blockSize() / WarpSize;
  const bool hasRoom =
      HOOK(stage_end)() == 0 || (blockSize() <= contract::STAGED_THREADS && HOOK(launch_bytes)() >= HOOK(stage_end)());
  const bool suits = teamCount() > 1 && blockSize() % WarpSize == 0 && warps >= 2 && warps <= NearSlot && hasRoom;
  const u64 tiles = suits ? scan.length / (blockSize() * items) : 0;
  chain.tiles = tiles < MostTiles ? tiles : MostTiles;
  chain.ticket = chain.readers = 0;
  chain.isFirst = true;
  if (teamCount() > 1 && threadId() == 0) {
    *HOOK(team_entry)() = claimEntry();
    chain.ticket = fetchAdd(Board::ofTeam().tickets(), 1u);
  }
}

// Earlier launches have left anything in the rings.
INLINE void openBoard(Board board, u32 tiles, List originals) {
  const u32 words = (1 + Board::links() + min(tiles, Board::lap() * GroupTiles)) * Message::words();
#pragma nounroll
  for (u32 word = threadId(); word < words; word += blockSize())
    poke(board.place(0) + word, 0ul);
  __syncthreads();
  if (threadId() < Board::lap()) {
    deviceFence();
    fetchAdd(board.readers(threadId()), GroupTiles);
  }
  if (threadId() == 0) {
    const Message first = Message::temporary();
    moveBytes(first.list, originals);
    first.post(board.link(0), completeTag(0));
  }
}

// Gives this thread's first iteration of the team's next tile. Each warp has `items` * 32 consecutive ones.
extern "C" long ENTRY(chain_next)(Chain &chain, u32 items, List originals) {
  if (chain.tiles == 0)
    return Done;
  if (threadId() == 0)
    *HOOK(team_word)() = chain.ticket;
  __syncthreads();
  chain.tile = *HOOK(team_word)();
  if (chain.tile >= chain.tiles)
    return Done;
  if (chain.tile == 0)
    openBoard(Board::ofTeam(), chain.tiles, originals);
  // This load overlaps the input phases.
  if (threadId() == 0)
    chain.readers = peek(Board::ofTeam().readers(chain.tile / GroupTiles));
  return (u64(chain.tile) * blockSize() + warp() * WarpSize) * items + lane();
}

INLINE void awaitRoom(Chain &chain, Board board) {
  const u32 group = chain.tile / GroupTiles;
  while (chain.readers < (group / Board::lap() + 1) * GroupTiles)
    chain.readers = peek(board.readers(group));
  if (chain.isFirst)
    deviceFence();
  chain.isFirst = false;
}

// On a busy device the earlier tiles take a while, and asking for them too soon only slows their stores.
INLINE void pause(u32 tile) {
#if __has_builtin(__nvvm_nanosleep)
  if (tile >= teamCount())
    __nvvm_nanosleep(1500);
#endif
}

// For one warp. Posts the tile's total, and fills `NearSlot`. The group's last tile also posts the group's total.
INLINE void joinGroup(Board board, u32 tile, char *records) {
  const Message value = Message::temporary();
  const List slot = HOOK(new_list)();
  const u32 position = tile % GroupTiles, other = tile - position + lane();
  moveBytes(value.list, viewOf(slot, records, 0));
#pragma nounroll
  for (u32 next = 1; next < blockSize() / WarpSize; next++)
    append(value.list, viewOf(slot, records, next));
  if (lane() == position)
    value.post(board.tile(tile), tileTag(tile));
  __nvvm_bar_warp_sync(~0u);
  pause(tile);
  if (lane() < position)
    while (value.read(board.tile(other)) != tileTag(other))
      ;
  List items[] = {value.list};
  scanWarp<1>(items, temporary(), ~0u, lane() <= position);
  if (lane() + 1 == position)
    moveBytes(viewOf(slot, records, NearSlot), value.list);
  if (position == GroupTiles - 1 && lane() == position)
    value.post(board.link(tile / GroupTiles + 1), partialTag(tile / GroupTiles + 1));
}

// For another warp. Fills `FarSlot`, and in the group's last tile completes the group's link.
INLINE void followLinks(Board board, u32 tile, char *records) {
  const Message value = Message::temporary(), sum = Message::temporary();
  const List next = temporary(), slot = viewOf(HOOK(new_list)(), records, FarSlot);
  const u32 closesGroup = tile % GroupTiles == GroupTiles - 1, newest = tile / GroupTiles + closesGroup;
  const u32 link = newest - lane();
  u32 nearest;
  bool isKnown = false, isComplete = false;
  pause(tile);
  for (bool wanted = true;;) {
    if (wanted && lane() <= newest) {
      const u32 tag = value.read(board.link(link));
      isComplete = tag == completeTag(link);
      isKnown = isComplete || tag == partialTag(link);
    }
    const u32 complete = __nvvm_vote_ballot_sync(~0u, isComplete);
    nearest = complete ? __builtin_ctz(complete) : WarpSize;
    wanted = complete == 0 || (lane() < nearest && !isKnown);
    if (__nvvm_vote_ballot_sync(~0u, wanted) == 0)
      break;
  }
  // Links and prefixes come from this one copy of the combiner, since another might be rounded differently.
  HOOK(shuffle_from)(sum.list, value.list, ~0u, nearest);
#pragma nounroll
  for (;; nearest--) {
    if (nearest == closesGroup && lane() == 0)
      moveBytes(slot, sum.list);
    if (nearest == 0)
      break;
    HOOK(shuffle_from)(next, value.list, ~0u, nearest - 1);
    HOOK(combine)(sum.list, next);
  }
  if (closesGroup && lane() == 0)
    sum.post(board.link(newest), completeTag(newest));
}

// Leaves in each item the combination of all up to it, and in `prefix` that of all before the warp's.
template <u32 Items> INLINE void scanTile(Chain &chain, List *items, List prefix, char *records) {
  const Board board = Board::ofTeam();
  const List remote = temporary(), slot = HOOK(new_list)();
  scanWarp<Items>(items, remote, ~0u, true);
  if (lane() == WarpSize - 1)
    moveBytes(viewOf(slot, records, warp()), items[Items - 1]);
  if (threadId() == 0)
    awaitRoom(chain, board);
  __syncthreads();
  if (warp() == 0)
    joinGroup(board, chain.tile, records);
  if (warp() == 1)
    followLinks(board, chain.tile, records);
  __syncthreads();
  // An earlier ticket would keep later tiles waiting while this one does.
  if (threadId() == 0) {
    chain.ticket = fetchAdd(board.tickets(), 1u);
    fetchAdd(board.readers(chain.tile / GroupTiles), 1u);
  }

  moveBytes(prefix, viewOf(slot, records, FarSlot));
  if (chain.tile % GroupTiles != 0)
    append(prefix, viewOf(slot, records, NearSlot));
#pragma nounroll
  for (u32 earlier = 0; earlier < warp(); earlier++)
    append(prefix, viewOf(slot, records, earlier));
  prependToAll<Items>(prefix, items, remote);
}

INLINE void postTotal(const Chain &chain, List last) {
  if (chain.tile == chain.tiles - 1 && threadId() == blockSize() - 1) {
    const Message total = Message::temporary();
    moveBytes(total.list, last);
    total.post(Board::ofTeam().total(), 0);
  }
}

template <u32 Items> INLINE void stepInRegisters(Chain &chain, List *items, char *records) {
  const List prefix = temporary();
  scanTile<Items>(chain, items, prefix, records);
  postTotal(chain, items[Items - 1]);
  if (HOOK(exclusive)())
    shiftWarp<Items>(items, prefix, temporary(), ~0u, true);
}

// A tile spends most of its time waiting for earlier ones. More tiles can wait at once if their values are in shared
// memory. There a lane also takes a run of consecutive ones. A gap after each run keeps the lanes in different banks.
template <u32 Items> INLINE void stepOnStage(Chain &chain, List *items, char *records) {
  const List slot = HOOK(new_list)(), next = temporary(), prefix = temporary();
  const u32 first = warp() * WarpSize * (Items + 1);
  char *const own = HOOK(stage)() + (first + lane() + lane() / Items) * HOOK(record_size)();
  char *const run = HOOK(stage)() + (first + lane() * (Items + 1)) * HOOK(record_size)();
  constexpr u32 Stride = WarpSize + WarpSize / Items;
#pragma unroll
  for (u32 item = 0; item < Items; item++)
    moveBytes(viewOf(slot, own, item * Stride), items[item]);
  __nvvm_bar_warp_sync(~0u);

  List sum[] = {temporary()};
  moveBytes(sum[0], viewOf(slot, run, 0));
#pragma unroll
  for (u32 index = 1; index < Items; index++)
    append(sum[0], viewOf(slot, run, index));
  scanTile<1>(chain, sum, prefix, records);
  shiftWarp<1>(sum, prefix, next, ~0u, true);
#pragma unroll
  for (u32 index = 0; index < Items; index++) {
    moveBytes(next, viewOf(slot, run, index));
    if (HOOK(exclusive)())
      moveBytes(slot, sum[0]);
    HOOK(combine)(sum[0], next);
    if (!HOOK(exclusive)())
      moveBytes(slot, sum[0]);
  }
  postTotal(chain, sum[0]);

  __nvvm_bar_warp_sync(~0u);
#pragma unroll
  for (u32 item = 0; item < Items; item++) {
    moveBytes(next, viewOf(slot, own, item * Stride));
    HOOK(assign)(items[item], next);
  }
}

#define CHAIN_STEP(name, step, Items)                                                                                  \
  extern "C" void ENTRY(chain_##name##_##Items)(Chain & chain, Scan & scan, List * items) {                            \
    step<Items>(chain, items, recordsOf(scan.slots));                                                                  \
  }
CHAIN_STEP(step, stepInRegisters, 1)
CHAIN_STEP(step, stepInRegisters, 2)
CHAIN_STEP(step, stepInRegisters, 4)
CHAIN_STEP(step, stepInRegisters, 8)
CHAIN_STEP(step, stepInRegisters, 16)
CHAIN_STEP(step, stepInRegisters, 32)
CHAIN_STEP(stage, stepOnStage, 8)
CHAIN_STEP(stage, stepOnStage, 16)
CHAIN_STEP(stage, stepOnStage, 32)

extern "C" void ENTRY(chain_end)(Chain &chain, Scan &scan, u32 items, List carry) {
  if (teamCount() == 1)
    return;
  __syncthreads();
  if (threadId() == 0)
    checkIn(*HOOK(team_entry)());
  __syncthreads();
  if (*HOOK(team_entry)() == NotLast) {
    scan.length = 0;
    return;
  }
  const Board board = Board::ofTeam();
  if (chain.tiles != 0) {
    const Message total = Message::temporary();
    total.read(board.total());
    moveBytes(carry, total.list);
    scan.end = u64(chain.tiles) * blockSize() * items;
    if (threadId() < Board::lap())
      poke(board.readers(threadId()), 0u);
  }
  __syncthreads();
  if (threadId() == 0) {
    poke(board.tickets(), 0u);
    releaseEntry(*HOOK(team_entry)());
  }
}
