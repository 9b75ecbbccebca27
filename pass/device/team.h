// What the team-wide algorithms share: who takes part, how they wait, and where they meet.
//
// An entry point is a template in IR. The plugin clones it for each site and binds every hook that it calls to a
// constant, a helper function or storage (src/gpu/library.rs). Everything else is inlined into the entry points.
#pragma once

#include "../contract/contract.h"

using u32 = unsigned;
using u64 = unsigned long;

// The addresses of a site's variables, in the order of its clauses. A record holds one value of each.
using List = void **;

#define HOOK(name) __warpfold_hook_##name
#define ENTRY(name) __warpfold_entry_##name
#define INLINE static inline __attribute__((always_inline))
#define INLINE_LAMBDA __attribute__((always_inline))
#define CONSTANT __attribute__((const))

extern "C" {
CONSTANT u64 HOOK(record_size)();
void *HOOK(new_record)();
List HOOK(new_list)();
void HOOK(view)(List list, void *record);
void HOOK(copy)(List into, List from);
void HOOK(combine)(List into, List from);
void HOOK(destroy)(List list);
// Moves the bytes of `from` in the lane `delta` above into `into`.
void HOOK(shuffle)(List into, List from, u32 mask, u32 delta);

// The size of the innermost OpenMP team. If that is above 1, a thread's OpenMP number is its hardware one.
u32 HOOK(threads)();
char HOOK(is_spmd)();
void HOOK(sync_part)(u32 threads);
CONSTANT u64 *HOOK(handshake)();
// A shared word in which one thread passes a value to its team.
CONSTANT u64 *HOOK(team_word)();

// Records that a whole team can reach: in shared memory, or if `arena_entries` is not 0, in that many global entries.
// A launch with at least `shared_end` bytes of dynamic shared memory has no need of those.
CONSTANT u32 HOOK(slot_count)();
CONSTANT char *HOOK(shared_slots)();
CONSTANT u32 HOOK(shared_end)();
CONSTANT u32 HOOK(dynamic_bytes)();
CONSTANT char *HOOK(arena_slots)();
CONSTANT u32 HOOK(arena_entries)();
CONSTANT u32 *HOOK(arena_locks)();
CONSTANT u32 *HOOK(arena_choice)();
}

constexpr u32 WarpSize = contract::WARP_SIZE;

INLINE u32 min(u32 a, u32 b) { return a < b ? a : b; }
INLINE u32 threadId() { return __nvvm_read_ptx_sreg_tid_x(); }
INLINE u32 blockSize() { return __nvvm_read_ptx_sreg_ntid_x(); }
INLINE u32 teamId() { return __nvvm_read_ptx_sreg_ctaid_x(); }
INLINE u32 teamCount() { return __nvvm_read_ptx_sreg_nctaid_x(); }
INLINE void deviceFence() { __nvvm_membar_gl(); }

template <class T> INLINE T peek(T *at) { return *static_cast<volatile T *>(at); }
template <class T> INLINE void poke(T *at, T value) { *static_cast<volatile T *>(at) = value; }
#if __clang_major__ < 18
// These releases make library calls of the relaxed forms on NVPTX, and emit no fence for the legacy ones.
template <class T> INLINE T exchange(T *at, T value) { return __sync_swap(at, value); }
template <class T> INLINE T fetchAdd(T *at, T value) { return __sync_fetch_and_add(at, value); }
INLINE float fetchAdd(float *at, float value) { return __nvvm_atom_add_gen_f(at, value); }
INLINE double fetchAdd(double *at, double value) { return __nvvm_atom_add_gen_d(at, value); }
template <class T> INLINE T swapIf(T *at, T expected, T to) { return __sync_val_compare_and_swap(at, expected, to); }
#else
template <class T> INLINE T exchange(T *at, T value) { return __atomic_exchange_n(at, value, __ATOMIC_RELAXED); }
template <class T> INLINE T fetchAdd(T *at, T value) { return __atomic_fetch_add(at, value, __ATOMIC_RELAXED); }
template <class T> INLINE T swapIf(T *at, T expected, T to) {
  __atomic_compare_exchange_n(at, &expected, to, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
#endif
template <class T> INLINE bool replace(T *at, T expected, T to) { return swapIf(at, expected, to) == expected; }

// How many lanes of this thread's warp are among the first `threads` of the block, and their mask.
INLINE u32 laneCount(u32 threads) { return min(WarpSize, threads - (threadId() & ~(WarpSize - 1))); }
INLINE u32 laneMask(u32 threads) { return ~0u >> (WarpSize - laneCount(threads)); }

// `bar.sync` with a thread count, for which clang has no builtin.
#if __clang_major__ < 21
extern "C" void barrierFor(u32 id, u32 threads) __asm("llvm.nvvm.barrier");
#else
extern "C" void barrierFor(u32 id, u32 threads) __asm("llvm.nvvm.barrier.cta.sync.aligned.count");
#endif

// A kernel reserves every barrier up to the highest that it names, and all 16 for a `barrier.sync` that may diverge.
// That limits how many blocks are resident, so this uses the aligned form, and barrier 1: the runtime has 0, 7 and 8.
INLINE void syncWarps(u32 warps) {
  __nvvm_bar_warp_sync(~0u);
  barrierFor(1, warps * WarpSize);
}

// Waits for the first `threads` threads of a larger block. A hardware barrier takes whole warps, so a last warp with
// idle lanes checks in with thread 0 through shared memory. That word starts undefined and is left at 0.
extern "C" void ENTRY(sync_part)(u32 threads) {
  constexpr u64 Waiting = 0x9e3779b97f4a7c15;
  const u32 warps = threads / WarpSize;
  if (threadId() >= warps * WarpSize) {
    __nvvm_bar_warp_sync(laneMask(threads));
    if (warps != 0 && threadId() == warps * WarpSize) {
      __nvvm_membar_cta();
      exchange(HOOK(handshake)(), Waiting);
      while (replace(HOOK(handshake)(), Waiting, Waiting))
        ;
      __nvvm_membar_cta();
    }
    __nvvm_bar_warp_sync(laneMask(threads));
    return;
  }
#pragma nounroll
  for (bool ragged = threads % WarpSize != 0;; ragged = false) {
    syncWarps(warps);
    if (!ragged)
      return;
    if (threadId() == 0) {
      __nvvm_membar_cta();
      while (!replace(HOOK(handshake)(), Waiting, 0ul))
        ;
      __nvvm_membar_cta();
    }
  }
}

// Waits for the first `threads` threads of the block, which is more than 1.
INLINE void syncTeam(u32 threads) {
  if (threads == blockSize())
    __syncthreads();
  else
    HOOK(sync_part)(threads);
}

extern "C" void ENTRY(team_barrier)() {
  if (const u32 threads = HOOK(threads)(); threads > 1)
    syncTeam(threads);
}

// For the sequential part of a generic kernel, which every thread runs once OpenMPOpt has made the kernel an SPMD one.
INLINE bool leadsSequentialCode() { return !HOOK(is_spmd)() || threadId() == 0; }
INLINE void syncSequentialCode() {
  if (HOOK(is_spmd)())
    __nvvm_bar_sync(0);
}
extern "C" char ENTRY(sequential_in_all_threads)() { return HOOK(is_spmd)(); }
extern "C" void ENTRY(sequential_barrier)() { syncSequentialCode(); }

// OpenMPOpt cannot see into this, and so leaves generic the kernel whose sequential part calls it.
extern "C" void ENTRY(sequential_only)() { asm volatile("" ::: "memory"); }

INLINE List viewOf(List list, char *records, u64 index) {
  HOOK(view)(list, records + index * HOOK(record_size)());
  return list;
}

// The team's slots, from `acquire` to `release`. Every thread of the team calls both.
struct Slots {
  char *records;
  u32 entry;

  INLINE bool inArena() { return HOOK(arena_entries)() != 0 && HOOK(dynamic_bytes)() < HOOK(shared_end)(); }

  // For one thread. It leaves the entry in `arena_choice`.
  INLINE void lock() {
    u32 entry = teamId() % HOOK(arena_entries)();
    while (!replace(HOOK(arena_locks)() + entry, 0u, 1u))
      entry = (entry + 1) % HOOK(arena_entries)();
    deviceFence();
    *HOOK(arena_choice)() = entry;
  }

  // A team that holds slots waits for no other team, so waiting for an entry cannot deadlock.
  INLINE Slots acquire(u32 threads) {
    if (!inArena())
      return {HOOK(shared_slots)(), 0};
    if (threadId() == 0)
      lock();
    syncTeam(threads);
    const u32 entry = *HOOK(arena_choice)();
    // Another site may acquire its slots next.
    syncTeam(threads);
    return {HOOK(arena_slots)() + entry * HOOK(slot_count)() * HOOK(record_size)(), entry};
  }

  // For thread 0, once a barrier has followed the other threads' last use.
  __attribute__((always_inline)) void unlock() const {
    if (inArena()) {
      deviceFence();
      exchange(HOOK(arena_locks)() + entry, 0u);
    }
  }

  __attribute__((always_inline)) void release(u32 threads) const {
    syncTeam(threads);
    if (threadId() == 0)
      unlock();
  }
};

extern "C" u32 ENTRY(dynamic_bytes)() {
  u32 bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}

// A place for one of the team's variables. Sequential code calls these, so in SPMD mode every thread does.
extern "C" char *ENTRY(claim_home)() {
  if (!Slots::inArena())
    return HOOK(shared_slots)();
  if (leadsSequentialCode())
    Slots::lock();
  syncSequentialCode();
  const u32 entry = *HOOK(arena_choice)();
  syncSequentialCode();
  return HOOK(arena_slots)() + entry * HOOK(record_size)();
}

extern "C" void ENTRY(release_home)(char *home) {
  if (!Slots::inArena())
    return;
  syncSequentialCode();
  if (leadsSequentialCode())
    Slots{home, u32((home - HOOK(arena_slots)()) / HOOK(record_size)())}.unlock();
}

extern "C" void *malloc(u64 bytes);
extern "C" void free(void *block);
extern "C" int vprintf(const char *format, void *arguments);

INLINE void *allocateOrStop(u64 bytes) {
  void *const block = malloc(bytes);
  if (!block) {
    vprintf("warpfold: the device heap has no room for %llu bytes that a team shares; raise LIBOMPTARGET_HEAP_SIZE\n",
            &bytes);
    __builtin_trap();
  }
  return block;
}

INLINE bool isMainThread() { return !HOOK(is_spmd)() && threadId() == ((blockSize() - 1) & -WarpSize); }

extern "C" bool ENTRY(is_main_thread)() { return isMainThread(); }

// A place for a variable of a function that any thread may run. Only a main thread starts regions with other threads.
// `blocks` lists those of one call of that function, through their first words.
extern "C" char *ENTRY(heap_home)(char *stack, u64 bytes, u64 align, void **blocks) {
  if (!isMainThread())
    return stack;
  void **block = static_cast<void **>(allocateOrStop(sizeof(void *) + bytes + align));
  *block = *blocks;
  *blocks = block;
  return reinterpret_cast<char *>((u64(block + 1) + align - 1) & -align);
}

extern "C" void ENTRY(free_homes)(void **blocks) {
  while (void **block = static_cast<void **>(*blocks)) {
    *blocks = *block;
    free(block);
  }
}

// Without LTO, clang links only the runtime functions that it calls itself, and does so before the plugin runs. These
// entry points answer from that runtime's state when the functions that would are missing.
extern "C" {
CONSTANT u32 *HOOK(runtime_spmd_flag)();
CONSTANT u32 *HOOK(runtime_team_variables)();
CONSTANT u32 *HOOK(runtime_team_size)();
CONSTANT u32 *HOOK(runtime_has_thread_states)();
// Each thread's own control variables, if it has any.
CONSTANT u32 ***HOOK(runtime_thread_states)();

char ENTRY(is_spmd)() { return *HOOK(runtime_spmd_flag)() != 0; }

// The words of the runtime's `ICVStateTy`.
enum ControlVariable { ThreadsSet, Level, ActiveLevel, ScheduleKind = __clang_major__ < 18 ? 4 : 5, ScheduleChunk };

// The loads are volatile, or OpenMPOpt may conclude that the workers of a generic kernel never see the main thread's
// stores, and fold the team's size to 1.
INLINE u32 controlVariable(ControlVariable which) {
  u32 value = peek(HOOK(runtime_team_variables)() + which);
  if (peek(HOOK(runtime_has_thread_states)()))
    if (const u32 *own = (*HOOK(runtime_thread_states)())[threadId()])
      value = own[which];
  return value;
}

void ENTRY(run_schedule)(u32 *kind, int *chunk) {
  *kind = controlVariable(ScheduleKind);
  *chunk = controlVariable(ScheduleChunk);
}

u32 ENTRY(team_size)() {
  if (controlVariable(Level) != 1)
    return 1;
  if (const u32 size = peek(HOOK(runtime_team_size)()))
    return size;
  // In generic mode the last warp holds the main thread.
  return blockSize() - (*HOOK(runtime_spmd_flag)() ? 0 : WarpSize);
}

// A region's `if` clause, where the runtime may have been told that no region is nested.
u32 ENTRY(unless_nested)(u32 condition) { return peek(HOOK(runtime_team_variables)() + Level) == 0 ? condition : 0; }

// The code around a region or a task calls the first before it, and passes the answer to the second after it.
u32 ENTRY(has_thread_states)() { return peek(HOOK(runtime_has_thread_states)()); }

void ENTRY(drop_thread_states)(u32 hadAny, u32 endsTogether) {
  const bool isSpmd = *HOOK(runtime_spmd_flag)();
  // Otherwise a state may still be in use.
  if (hadAny || (isSpmd && !endsTogether) || peek(HOOK(runtime_team_variables)() + Level) != 0)
    return;
  if (!isSpmd || threadId() == 0) {
    poke(HOOK(runtime_has_thread_states)(), 0u);
    if (u32 **table = peek(HOOK(runtime_thread_states)()))
      free(table);
    poke<u32 **>(HOOK(runtime_thread_states)(), nullptr);
  }
  if (isSpmd)
    __nvvm_bar_sync(0);
}
}
