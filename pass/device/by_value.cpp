// Lets a caller tell an unknown callee where its arguments are, beside a call that passes their bytes.
//
// The caller leaves a note on its stack. The device has no thread-local storage, so the note's address goes into a
// hash table, under a key that only this thread has. docs/by-value.md has the whole scheme.

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE extern "C" __attribute__((noinline))

using u32 = unsigned;
using u64 = unsigned long;

struct Note {
  // Its address, or in a direct call a hash of its name. Null once it has taken the note.
  void *callee;
  // One for each parameter that is passed in memory. Null where a copy will do.
  void *objects[];
};

// A thread holds one entry at most, and keeps it for the whole call if the callee was built without the plugin. Such
// a callee may wait at a barrier, so there is room for every resident thread of 256 multiprocessors.
constexpr u32 RowBits = 14, Rows = 1 << RowBits, Lanes = 32;

struct Entry {
  volatile u64 owner;
  Note *volatile note;
};

struct Table {
  Entry entries[Rows][Lanes];
  // The most steps that any thread has had to take from this row.
  volatile u32 reach[Rows];
};

extern "C" Table __warpfold_notes_v1;

#define AXIS(name, axis) u32(__nvvm_read_ptx_sreg_##name##_##axis())
#define LINEAR(index, size) ((AXIS(index, z) * AXIS(size, y) + AXIS(index, y)) * AXIS(size, x) + AXIS(index, x))

// Never 0. A thread's multiprocessor and warp would not do, since they change if it is preempted.
INLINE u64 own_key() {
  u64 grid;
  // Assembly also keeps OpenMPOpt from having one thread do this on behalf of the others.
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(grid));
  return 1ul << 63 | grid << 42 | u64(LINEAR(ctaid, nctaid)) << 10 | LINEAR(tid, ntid);
}

INLINE u32 home_of(u64 key) { return key / Lanes * 0x9e3779b97f4a7c15 >> (64 - RowBits); }

// The stride is odd, so the steps visit every row.
INLINE Entry &entry_at(u64 key, u32 step) {
  const u32 stride = key / Lanes * 0xc2b2ae3d27d4eb4f >> (64 - RowBits) | 1;
  return __warpfold_notes_v1.entries[(home_of(key) + step * stride) % Rows][key % Lanes];
}

INLINE Entry *find(u64 key) {
  const u32 reach = __warpfold_notes_v1.reach[home_of(key)];
  for (u32 step = 0; step <= reach; step++)
    if (entry_at(key, step).owner == key)
      return &entry_at(key, step);
  return nullptr;
}

INLINE Entry *acquire(u64 key) {
  u32 step = 0;
  while (__nvvm_atom_cas_gen_l(reinterpret_cast<volatile long *>(&entry_at(key, step).owner), 0, key))
    step = (step + 1) % Rows;
  if (step)
    __nvvm_atom_max_gen_ui(&__warpfold_notes_v1.reach[home_of(key)], step);
  __nvvm_membar_gl();
  return &entry_at(key, step);
}

INLINE void release(Entry *entry) {
  __nvvm_membar_gl();
  entry->owner = 0;
}

// An earlier note of this thread's was for a callee that ignores it, and can be replaced.
OUT_OF_LINE void __warpfold_note_leave(Note *note) {
  const u64 key = own_key();
  Entry *held = find(key);
  (held ? held : acquire(key))->note = note;
}

OUT_OF_LINE void __warpfold_note_withdraw(Note *note) {
  if (Entry *held = note->callee ? find(own_key()) : nullptr)
    release(held);
}

// Null if the caller was built without the plugin.
OUT_OF_LINE Note *__warpfold_note_take(void *address, u64 original, void *name) {
  Entry *held = find(own_key());
  Note *note = held ? held->note : nullptr;
  if (!note || (note->callee != address && u64(note->callee) != original && note->callee != name))
    return nullptr;
  note->callee = nullptr;
  release(held);
  return note;
}

extern "C" void *__warpfold_note_object(Note *note, u64 index) { return note ? note->objects[index] : nullptr; }
