// Methods that only the host's objects have may pass objects to functions that no file has for the device.
// REQUIRES: device-runtime, llvm19+
// RUN: %omp %wf -O0 -g %s -w -o %t
// RUN: %omp %wf -O2 %s -w -o %t
// RUN: %omp %wf -O2 -foffload-lto %s -w -o %t

#pragma omp begin declare target
struct Owner {
  int *released;
  ~Owner() { ++*released; }
};
int called(Owner), taken(Owner), variadic(Owner, ...);
inline int through(int *released) { return called({released}); }
struct Base {
  virtual int take(Owner) { return 1; }
};
struct Inline : Base {
  int take(Owner owner) override {
    int (*volatile pointer)(Owner) = taken;
    return through(owner.released) + pointer({owner.released}) + variadic({owner.released}, 1);
  }
};
struct Elsewhere : Base {
  int take(Owner) override;
};
#pragma omp end declare target

#ifndef __NVPTX__
int called(Owner) { return 0; }
int taken(Owner) { return 0; }
int variadic(Owner, ...) { return 0; }
int Elsewhere::take(Owner) { return 0; }
#endif

int main(int argc, char **) {
  Base base;
  Inline first;
  Elsewhere second;
#pragma omp target map(base, first, second, argc)
  argc = (argc > 2 ? &first : argc > 1 ? &second
                                       : &base)
             ->take({&argc});
  return argc;
}
