// Finds the device's counterpart of a vtable or a function whose address the host has stored in an object.
//
// host/counterparts.cpp fills the directory before the first launch. Any other address stays as it is.

#include "../contract/counterparts.h"

#define GLOBAL __attribute__((address_space(1)))

using namespace counterparts;

extern "C" {
// In constant memory it takes no registers, which a call would have to save.
extern __attribute__((address_space(4))) const Directory __warpfold_directory_v1;
[[noreturn]] void __warpfold_stop(const char *what, const char *detail);

[[gnu::noinline, gnu::cold]] static Word __warpfold_search(GLOBAL const Entry *entry, Word key) {
  for (; entry->Host && entry->Host != key; entry++)
    if (entry->Host == (key | OnlyNamed))
      __warpfold_stop("no device code for ", reinterpret_cast<const char *>(entry->Device));
  return entry->Host ? entry->Device : key;
}

void *__warpfold_find_counterpart(void *address) {
  const Word key = Word(address);
  if (__builtin_expect(unsigned(key) - __warpfold_directory_v1.First >= __warpfold_directory_v1.Length, true))
    return address;
  const Word table = __warpfold_directory_v1.Table;
  GLOBAL const Entry *entry = reinterpret_cast<GLOBAL const Entry *>(table & ~ShiftBits);
  entry += firstPlace(key, table & ShiftBits);
  const Word host = entry->Host, device = entry->Device;
  return reinterpret_cast<void *>(host == key ? device : __warpfold_search(entry, key));
}
}
