// The parts of OpenMP that clang or programs call and the device runtime lacks.
#pragma once

namespace {

// Above a nested lock's count is its owner, which is never 0.
constexpr unsigned CountBits = 20;
size_t this_thread() { return (size_t(__nvvm_read_ptx_sreg_ctaid_x()) << 10 | __nvvm_read_ptx_sreg_tid_x()) + 1; }

// An allocator is one of the predefined numbers, or holds the alignment that its traits ask for above those.
constexpr unsigned AlignmentShift = 16;
constexpr size_t HeapAlignment = 16;
size_t alignment_of(size_t allocator, size_t asked) {
  const size_t own = allocator >> AlignmentShift;
  return own > asked ? own : asked;
}

struct Trait {
  int key;
  size_t value;
};

} // namespace

extern "C" {
// The runtime's own functions for `critical` call two that it does not define.
SUPPLIED void __warpfold_enter_critical(int *lock) {
  while (*static_cast<volatile int *>(lock) || __nvvm_atom_cas_gen_i(lock, 0, 1))
    ;
  __nvvm_membar_gl();
}
SUPPLIED void __warpfold_leave_critical(int *lock) {
  __nvvm_membar_gl();
  __nvvm_atom_xchg_gen_i(lock, 0);
}

SUPPLIED void omp_init_lock_with_hint(int *lock, unsigned) { *lock = 0; }
SUPPLIED void omp_init_nest_lock(size_t *lock) { *lock = 0; }
SUPPLIED void omp_init_nest_lock_with_hint(size_t *lock, unsigned) { *lock = 0; }
SUPPLIED void omp_destroy_nest_lock(size_t *) {}
SUPPLIED int omp_test_nest_lock(volatile size_t *lock) {
  const size_t own = this_thread() << CountBits;
  if (*lock >> CountBits != this_thread() && __nvvm_atom_cas_gen_l(reinterpret_cast<volatile long *>(lock), 0, own))
    return 0;
  __nvvm_membar_gl();
  const size_t held = *lock + 1;
  *lock = held;
  return held - own;
}
SUPPLIED void omp_set_nest_lock(size_t *lock) {
  while (!omp_test_nest_lock(lock))
    ;
}
SUPPLIED void omp_unset_nest_lock(volatile size_t *lock) {
  __nvvm_membar_gl();
  const size_t held = *lock - 1;
  *lock = held == this_thread() << CountBits ? 0 : held;
}

// Nothing on the device can set these.
SUPPLIED int omp_get_max_teams() { return 0; }
SUPPLIED int omp_get_teams_thread_limit() { return 0; }
SUPPLIED int omp_get_supported_active_levels() { return 1; }
SUPPLIED size_t omp_get_default_allocator() { return 1; }

// Affinity is a hint.
SUPPLIED int __kmpc_omp_reg_task_with_affinity(void *, int, void *, int, void *) { return 0; }

SUPPLIED void __kmpc_error(void *, int severity, const char *message) {
  constexpr int Warning = 1;
  const char *arguments[] = {severity == Warning ? "warning" : "error", message ?: "'error' directive"};
  vprintf("OpenMP %s: %s\n", arguments);
  if (severity != Warning)
    __builtin_trap();
}

// Every allocator takes from the device's heap.
SUPPLIED size_t omp_init_allocator(size_t, int count, const Trait *traits) {
  constexpr int AlignmentKey = 2;
  size_t alignment = HeapAlignment;
  for (int at = 0; at < count; at++)
    if (traits[at].key == AlignmentKey && traits[at].value != ~size_t(0))
      alignment = traits[at].value;
  return alignment << AlignmentShift;
}
SUPPLIED void omp_destroy_allocator(size_t) {}
SUPPLIED void *__kmpc_init_allocator(int, void *, int count, const Trait *traits) {
  return reinterpret_cast<void *>(omp_init_allocator(0, count, traits));
}
SUPPLIED void __kmpc_destroy_allocator(int, void *) {}

// Later runtimes have `omp_alloc` and `omp_free`, which know nothing of these blocks.
#if __clang_major__ < 20
// Below a block are the address that malloc gave, and the block's size.
SUPPLIED void *omp_aligned_alloc(size_t alignment, size_t size, size_t allocator) {
  const size_t step = alignment_of(allocator, alignment > HeapAlignment ? alignment : HeapAlignment);
  char *start = !size || size + step < size ? nullptr : static_cast<char *>(malloc(size + step));
  if (!start)
    return nullptr;
  size_t *block = reinterpret_cast<size_t *>(start + step - size_t(start) % step);
  block[-1] = size_t(start), block[-2] = size;
  return block;
}
SUPPLIED void *omp_alloc(size_t size, size_t allocator) { return omp_aligned_alloc(1, size, allocator); }
SUPPLIED void omp_free(size_t *block, size_t) {
  if (block)
    free(reinterpret_cast<void *>(block[-1]));
}
SUPPLIED void *omp_aligned_calloc(size_t alignment, size_t count, size_t size, size_t allocator) {
  void *block = size && count > ~size_t(0) / size ? nullptr : omp_aligned_alloc(alignment, count * size, allocator);
  return block ? __builtin_memset(block, 0, count * size) : nullptr;
}
SUPPLIED void *omp_calloc(size_t count, size_t size, size_t allocator) {
  return omp_aligned_calloc(1, count, size, allocator);
}
SUPPLIED void *omp_realloc(size_t *old, size_t size, size_t allocator, size_t) {
  // With no allocator named, the block keeps its own, whose alignment its address shows.
  const size_t address = size_t(old) | 4096;
  void *block = omp_aligned_alloc(allocator || !old ? 1 : address & -address, size, allocator);
  if (block && old)
    __builtin_memcpy(block, old, size < old[-2] ? size : old[-2]);
  if (block || !size)
    omp_free(old, 0);
  return block;
}
#endif
}
