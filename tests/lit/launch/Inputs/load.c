// Loads a library, calls its `run`, unloads it, and says whether the GPU's context is still active.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  if (!library)
    return puts(dlerror()), 1;
  const int status = ((int (*)(void))dlsym(library, "run"))();
  dlclose(library);
  int flags, active;
  ((int (*)(int, int *, int *))dlsym(dlopen("libcuda.so", RTLD_LAZY), "cuDevicePrimaryCtxGetState"))(0, &flags, &active);
  printf("after unloading, active %d\n", active);
  return status;
}
