// The LLVM that has loaded this library.

#include <cstdint>
#include <dlfcn.h>

// Calls by name would reach the libLLVM that this library itself is linked against.
extern "C" uint32_t warpfoldHostRelease() {
  void *GetVersion = dlsym(RTLD_DEFAULT, "LLVMGetVersion");
  Dl_info Newer, Older;
  if (!dladdr(GetVersion, &Newer) || !dladdr(dlsym(RTLD_DEFAULT, "LLVMContextCreate"), &Older) ||
      Newer.dli_fbase != Older.dli_fbase)
    return 0;
  unsigned Major, Minor, Patch;
  reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(GetVersion)(&Major, &Minor, &Patch);
  return Major;
}
