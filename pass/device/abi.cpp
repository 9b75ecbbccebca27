// The functions of the C and C++ run-time libraries that ordinary classes reach and the device lacks.
//
// src/gpu/abi_library.rs links in those that a module uses but does not define, and nothing else. They are weak, so a
// real definition wins at link time, also when one of them calls another.

#define SUPPLIED __attribute__((weak))
#define STOPS __attribute__((weak, noreturn, cold))

using size_t = decltype(sizeof 0);

extern "C" {
int vprintf(const char *format, void *arguments);
void *malloc(size_t size);
void free(void *block);

STOPS void __warpfold_stop(const char *what, const char *detail) {
  const char *arguments[] = {what, detail};
  vprintf("warpfold: %s%s\n", arguments);
  __builtin_trap();
}

// Or LLVM would make a call of calloc of this.
SUPPLIED __attribute__((no_builtin)) void *calloc(size_t count, size_t size) {
  void *block = size && count > ~size_t(0) / size ? nullptr : malloc(count * size);
  return block ? __builtin_memset(block, 0, count * size) : nullptr;
}
}

#include "abi_complex.h"
#include "abi_openmp.h"
#include "abi_wide.h"
// It needs the locks of abi_openmp.h.
#include "abi_atomics.h"

namespace {

// A line of text that is cut short when it is full.
class Text {
public:
  void add(char letter) {
    if (length < sizeof letters - 1)
      letters[length++] = letter;
  }
  void add(const char *text) {
    while (*text)
      add(*text++);
  }
  void add(size_t number) {
    size_t place = 1;
    while (number / place >= 10)
      place *= 10;
    for (; place; place /= 10)
      add(char('0' + number / place % 10));
  }
  const char *finish() {
    letters[length] = 0;
    return letters;
  }

private:
  char letters[256];
  unsigned length = 0;
};

[[noreturn]] void stop(const char *what, const char *detail = "") { __warpfold_stop(what, detail); }

[[noreturn]] void stop_with_status(const char *what, int status) {
  Text text;
  if (status < 0)
    text.add('-');
  text.add(size_t(status < 0 ? -long(status) : status));
  stop(what, text.finish());
}

} // namespace

// Pure and deleted virtual methods. Each slot of a vtable has a stub that leaves its description for the handler.

extern "C" {
SUPPLIED const char *volatile __warpfold_slot;

// Not marked noreturn: a program's own handler might return, and the stub must then still stop.
SUPPLIED void __cxa_pure_virtual() { stop(__warpfold_slot ?: "pure virtual method called"); }
SUPPLIED void __cxa_deleted_virtual() { stop(__warpfold_slot ?: "deleted virtual method called"); }

STOPS void __warpfold_pure_slot(const char *description) {
  __warpfold_slot = description;
  __cxa_pure_virtual();
  stop(description);
}
STOPS void __warpfold_deleted_slot(const char *description) {
  __warpfold_slot = description;
  __cxa_deleted_virtual();
  stop(description);
}
STOPS void __warpfold_host_slot(const char *description) { stop(description); }
}

// new and delete, on the device heap. The plain forms agree with those in clang's <new> for CUDA.

namespace std {
enum class align_val_t : size_t {};
struct nothrow_t {};
SUPPLIED extern const nothrow_t nothrow{};
} // namespace std

using std::align_val_t;
using std::nothrow_t;

namespace {

void *or_stop(void *block) {
  if (!block)
    stop("std::bad_alloc: ", "the device heap is full");
  return block;
}

// The address that malloc gave is kept just below the aligned block.
void *allocate_aligned(size_t size, align_val_t alignment) {
  const size_t step = size_t(alignment) < sizeof(void *) ? sizeof(void *) : size_t(alignment);
  char *start = size + step < size ? nullptr : static_cast<char *>(malloc(size + step));
  if (!start)
    return nullptr;
  void **block = reinterpret_cast<void **>(start + step - size_t(start) % step);
  block[-1] = start;
  return block;
}

} // namespace

SUPPLIED void *operator new(size_t size) { return or_stop(malloc(size ?: 1)); }
SUPPLIED void *operator new[](size_t size) { return operator new(size); }
SUPPLIED void *operator new(size_t size, align_val_t to) { return or_stop(allocate_aligned(size, to)); }
SUPPLIED void *operator new[](size_t size, align_val_t to) { return operator new(size, to); }
SUPPLIED void *operator new(size_t size, const nothrow_t &) noexcept { return malloc(size ?: 1); }
SUPPLIED void *operator new[](size_t size, const nothrow_t &tag) noexcept { return operator new(size, tag); }
SUPPLIED void *operator new(size_t size, align_val_t to, const nothrow_t &) noexcept {
  return allocate_aligned(size, to);
}
SUPPLIED void *operator new[](size_t size, align_val_t to, const nothrow_t &tag) noexcept {
  return operator new(size, to, tag);
}

SUPPLIED void operator delete(void *block) noexcept { free(block); }
SUPPLIED void operator delete[](void *block) noexcept { operator delete(block); }
SUPPLIED void operator delete(void *block, size_t) noexcept { operator delete(block); }
SUPPLIED void operator delete[](void *block, size_t) noexcept { operator delete[](block); }
SUPPLIED void operator delete(void *block, const nothrow_t &) noexcept { operator delete(block); }
SUPPLIED void operator delete[](void *block, const nothrow_t &) noexcept { operator delete[](block); }
SUPPLIED void operator delete(void *block, align_val_t) noexcept {
  if (block)
    free(static_cast<void **>(block)[-1]);
}
SUPPLIED void operator delete[](void *block, align_val_t to) noexcept { operator delete(block, to); }
SUPPLIED void operator delete(void *block, size_t, align_val_t to) noexcept { operator delete(block, to); }
SUPPLIED void operator delete[](void *block, size_t, align_val_t to) noexcept { operator delete[](block, to); }
SUPPLIED void operator delete(void *block, align_val_t to, const nothrow_t &) noexcept { operator delete(block, to); }
SUPPLIED void operator delete[](void *block, align_val_t to, const nothrow_t &) noexcept {
  operator delete[](block, to);
}

// Function-local statics. The ABI fixes the guard's size and its first byte.

struct Guard {
  volatile char done;
  int taken;
};

extern "C" {
SUPPLIED int __cxa_guard_acquire(Guard *guard) {
  while (!guard->done)
    if (!*static_cast<volatile int *>(&guard->taken) && !__nvvm_atom_xchg_gen_i(&guard->taken, 1))
      return 1;
  __nvvm_membar_gl();
  return 0;
}
SUPPLIED void __cxa_guard_release(Guard *guard) {
  __nvvm_membar_gl();
  guard->done = 1;
}
SUPPLIED void __cxa_guard_abort(Guard *guard) { __nvvm_atom_xchg_gen_i(&guard->taken, 0); }

// Nothing runs on the device when the program ends, so statics are never destroyed.
SUPPLIED int __cxa_atexit(void (*)(void *), void *, void *) { return 0; }
SUPPLIED char __dso_handle;
}

// What std::char_traits and std::type_info call.

extern "C" {
SUPPLIED size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length])
    ++length;
  return length;
}
SUPPLIED int strcmp(const unsigned char *left, const unsigned char *right) {
  while (*left && *left == *right)
    ++left, ++right;
  return *left - *right;
}
SUPPLIED int memcmp(const unsigned char *left, const unsigned char *right, size_t size) {
  for (size_t i = 0; i < size; ++i)
    if (left[i] != right[i])
      return left[i] - right[i];
  return 0;
}
SUPPLIED const void *memchr(const unsigned char *bytes, int wanted, size_t size) {
  for (size_t i = 0; i < size; ++i)
    if (bytes[i] == static_cast<unsigned char>(wanted))
      return bytes + i;
  return nullptr;
}
}

// libstdc++ keeps the empty constructors and destructor of std::allocator<char> in its compiled library.

extern "C" {
SUPPLIED void _ZNSaIcEC1Ev(void *) {}
SUPPLIED void _ZNSaIcEC2Ev(void *) {}
SUPPLIED void _ZNSaIcEC1ERKS_(void *, const void *) {}
SUPPLIED void _ZNSaIcEC2ERKS_(void *, const void *) {}
SUPPLIED void _ZNSaIcED1Ev(void *) {}
SUPPLIED void _ZNSaIcED2Ev(void *) {}
}

// With -fno-rtti, std::make_shared's control block asks whether a type is the tag that libstdc++ used before GCC 8.

extern "C" SUPPLIED bool _ZNSt19_Sp_make_shared_tag5_S_eqERKSt9type_info(const void *) { return false; }

// Error paths. The device cannot unwind, so each prints what the host would have thrown, and traps.

extern "C" {
STOPS void abort() { stop("abort() called"); }
STOPS void exit(int status) { stop_with_status("exit() called with status ", status); }
STOPS void _Exit(int status) { stop_with_status("_Exit() called with status ", status); }
STOPS void quick_exit(int status) { stop_with_status("quick_exit() called with status ", status); }
STOPS void __cxa_bad_cast() { stop("std::bad_cast"); }
STOPS void __cxa_bad_typeid() { stop("std::bad_typeid"); }
STOPS void __cxa_throw_bad_array_new_length() { stop("std::bad_array_new_length"); }
STOPS void *__cxa_allocate_exception(size_t) { stop("exception thrown"); }
STOPS void __cxa_throw(void *, void *, void (*)(void *)) { stop("exception thrown"); }
STOPS void __cxa_rethrow() { stop("exception thrown"); }
}

namespace std {

STOPS void terminate() { stop("std::terminate() called"); }

#define THROWS(name)                                                                                                   \
  STOPS void __throw_##name() { stop("std::" #name); }
THROWS(bad_alloc)
THROWS(bad_array_new_length)
THROWS(bad_cast)
THROWS(bad_exception)
THROWS(bad_function_call)
THROWS(bad_typeid)

#define THROWS_WITH_TEXT(name)                                                                                         \
  STOPS void __throw_##name(const char *what) { stop("std::" #name ": ", what); }
THROWS_WITH_TEXT(domain_error)
THROWS_WITH_TEXT(invalid_argument)
THROWS_WITH_TEXT(length_error)
THROWS_WITH_TEXT(logic_error)
THROWS_WITH_TEXT(out_of_range)
THROWS_WITH_TEXT(overflow_error)
THROWS_WITH_TEXT(range_error)
THROWS_WITH_TEXT(runtime_error)
THROWS_WITH_TEXT(underflow_error)

STOPS void __throw_ios_failure(const char *what) { stop("std::ios_base::failure: ", what); }
STOPS void __throw_ios_failure(const char *what, int) { stop("std::ios_base::failure: ", what); }
STOPS void __throw_system_error(int code) { stop_with_status("std::system_error: code ", code); }
STOPS void __throw_future_error(int code) { stop_with_status("std::future_error: code ", code); }

// libstdc++ formats with %s and %zu alone, and NVPTX passes such arguments as an array of 8-byte words.
STOPS void __throw_out_of_range_fmt(const char *format, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, format);
  const size_t *next = reinterpret_cast<const size_t *>(list);
  Text text;
  for (; *format; ++format)
    if (format[0] == '%' && format[1] == 's')
      text.add(reinterpret_cast<const char *>(*next++)), format += 1;
    else if (format[0] == '%' && format[1] == 'z' && format[2] == 'u')
      text.add(*next++), format += 2;
    else
      text.add(*format);
  stop("std::out_of_range: ", text.finish());
}

STOPS void __glibcxx_assert_fail(const char *file, int line, const char *, const char *condition) {
  Text text;
  if (file) {
    text.add(condition ?: "");
    text.add(" at ");
    text.add(file);
    text.add(':');
    text.add(size_t(line));
  }
  stop("libstdc++ assertion failed: ", text.finish());
}

} // namespace std

// It needs the error paths.
#include "abi_types.h"
