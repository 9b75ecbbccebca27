// Finds the device's counterpart of a vtable or a function whose address the host has stored in an object.
//
// host/counterparts.cpp fills the directory before the first launch. Any other address stays as it is.

#include "../contract/counterparts.h"

#define GLOBAL __attribute__((address_space(1)))

using namespace counterparts;

extern "C" {
extern GLOBAL const Directory __warpfold_directory_v1;
[[noreturn]] void __warpfold_stop(const char *what, const char *detail);

void *__warpfold_find_counterpart(void *address) {
  const Word key = Word(address);
  if (key < __warpfold_directory_v1.First || key >= __warpfold_directory_v1.End)
    return address;
  const Word table = __warpfold_directory_v1.Table;
  GLOBAL const Entry *entry = reinterpret_cast<GLOBAL const Entry *>(table & ~ShiftBits);
  for (entry += firstPlace(key, table & ShiftBits);; entry++) {
    const Word host = entry->Host, device = entry->Device;
    if (host == key && device & IsName)
      __warpfold_stop("no device code for ", reinterpret_cast<const char *>(device & ~IsName));
    if (host == key || !host)
      return host ? reinterpret_cast<void *>(device) : address;
  }
}
}
