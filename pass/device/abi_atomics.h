// The atomic operations that clang leaves to a library, for a size or an alignment that no instruction covers.
#pragma once

constexpr size_t AtomicLocks = 64;
SUPPLIED int __warpfold_atomic_locks[AtomicLocks];

namespace {

template <class F> __attribute__((always_inline)) bool under_lock(volatile char *object, F body) {
  int *lock = &__warpfold_atomic_locks[size_t(object) / 16 % AtomicLocks];
  __warpfold_enter_critical(lock);
  const bool result = body();
  __warpfold_leave_critical(lock);
  return result;
}

bool move_bytes(volatile char *to, const volatile char *from, size_t size) {
  for (size_t at = 0; at < size; at++)
    to[at] = from[at];
  return true;
}

} // namespace

// Their own names are clang's built-in functions.
void atomic_load(size_t size, volatile char *object, char *value, int) asm("__atomic_load");
void atomic_store(size_t size, volatile char *object, char *value, int) asm("__atomic_store");
void atomic_exchange(size_t size, volatile char *object, char *value, char *old, int) asm("__atomic_exchange");
bool atomic_compare_exchange(size_t size, volatile char *object, char *expected, char *value, int,
                             int) asm("__atomic_compare_exchange");

SUPPLIED void atomic_load(size_t size, volatile char *object, char *value, int) {
  under_lock(object, [=] { return move_bytes(value, object, size); });
}

SUPPLIED void atomic_store(size_t size, volatile char *object, char *value, int) {
  under_lock(object, [=] { return move_bytes(object, value, size); });
}

SUPPLIED void atomic_exchange(size_t size, volatile char *object, char *value, char *old, int) {
  under_lock(object, [=] {
    // `old` may be `value`.
    for (size_t at = 0; at < size; at++) {
      const char byte = object[at];
      object[at] = value[at], old[at] = byte;
    }
    return true;
  });
}

SUPPLIED bool atomic_compare_exchange(size_t size, volatile char *object, char *expected, char *value, int, int) {
  return under_lock(object, [=] {
    for (size_t at = 0; at < size; at++)
      if (object[at] != expected[at])
        return !move_bytes(expected, object, size);
    return move_bytes(object, value, size);
  });
}
