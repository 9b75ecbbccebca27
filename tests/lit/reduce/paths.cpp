// Bytes move only where the combiner cannot tell; every other type takes the object path, and the remark says why.
// RUN: %omp_ir %wf -O0 -Rpass=warpfold-reduce %s 2>&1 >/dev/null | FileCheck %s
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-reduce %s 2>&1 >/dev/null | FileCheck %s

#define REDUCE(T, COMBINE)                                                                                     \
  void reduce##T(T &value) {                                                                                   \
    _Pragma(TEXT(omp declare reduction(op:T : COMBINE))) _Pragma("omp target parallel reduction(op : value)"); \
  }
#define TEXT(...) #__VA_ARGS__

struct Plain {
  float x[3];
  Plain &operator+=(const Plain &other) {
    if (this != &other)
      for (const float *from = other.x; from != other.x + 3; from++)
        x[from - other.x] += *from;
    return *this;
  }
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} of 12 bytes takes the byte-copy path{{.*}}[WF101]
REDUCE(Plain, omp_out += omp_in)

struct Payload {
  double score;
  const char *label;
  ~Payload() {}
};
// A pointer that is only copied, and a destructor that does nothing.
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} takes the byte-copy path
REDUCE(Payload, omp_out = omp_in.score > omp_out.score ? omp_in : omp_out)

struct Destroyed {
  long n;
  ~Destroyed() { n = -1; }
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path, constructing copies in shared memory: a variable has a destructor [WF102]
REDUCE(Destroyed, omp_out.n += omp_in.n)

struct Indirect {
  long n, *at = &n;
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} follows a pointer
REDUCE(Indirect, omp_out.n += *omp_in.at)

struct Written {
  long n, *at = &n;
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} follows a pointer
REDUCE(Written, *omp_out.at = omp_out.n + omp_in.n)

struct Copied {
  Plain own, *at = &own;
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} follows a pointer
REDUCE(Copied, omp_out.own = *omp_in.at)

struct Disguised {
  long n;
  unsigned long at;
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} follows a pointer
REDUCE(Disguised, omp_out.n += *(long *)omp_in.at)

struct Virtual {
  long n = 0;
  virtual long get() const { return n; }
};
inline long get(const Virtual &v) { return v.get(); }
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path
REDUCE(Virtual, omp_out.n += get(omp_in))

struct Compared {
  long n;
  const Compared *self = this;
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} keeps or compares the address
REDUCE(Compared, omp_out.n += omp_in.self == &omp_in)

struct Kept {
  const Kept *last;
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} keeps or compares the address
REDUCE(Kept, omp_out.last = &omp_in)

struct Hashed {
  unsigned long n;
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} keeps or compares the address
REDUCE(Hashed, omp_out.n ^= (unsigned long)&omp_in)

struct Elsewhere {
  long n;
};
void merge(Elsewhere &, const Elsewhere &);
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} not visible here
REDUCE(Elsewhere, merge(omp_out, omp_in))

struct Replaceable {
  long n;
};
__attribute__((weak)) void merge(Replaceable &a, const Replaceable &b) { a.n += b.n; }
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} object path{{.*}} not visible here
REDUCE(Replaceable, merge(omp_out, omp_in))

struct Large {
  long n[2000];
  ~Large() { n[0] = 0; }
};
// CHECK: paths.cpp:[[#@LINE+1]]:{{.*}} of 16000 bytes takes the object path, constructing copies in global memory
REDUCE(Large, omp_out.n[0] += omp_in.n[0])
