// The directives of random sequences, for each way to name a structure. Every file that includes this has its own.
#pragma once

constexpr int Length = 4;

#define FIELDS long before, *a, middle, *b, after;
struct Fields {
  FIELDS
};
struct Nest {
  long pad[3];
  Fields in;
};
struct Owner {
  Fields *one;
};

// The structure under test is `nest.in`, or the second of `pair`.
struct Memory {
  Nest nest;
  Fields pair[2];
  Owner owner, mapped;
  long arrays[2][Length];
};

// The bits of a list.
enum Items { A = 1, B = 2, Whole = 4 };

enum Action {
  Enter,
  EnterLater,
  Copy,
  CopyLater,
  CopyPresent,
  Release,
  Delete,
  Region,
  RegionWithAddress,
  RegionWithPointer,
  RegionAlways,
  RegionClose,
  // These have one list each.
  Kernel,
  KernelWithA,
  UpdateTo,
  UpdateFrom,
  // A region that only asks for device addresses.
  Lookup,
};

// What runs within a region.
struct Body {
  void (*run)(void *);
  void *context;
};
using Directives = void(Memory &, Action, int items, Body);

// clang-format off
#define TEXT(...) _Pragma(#__VA_ARGS__)
#define PRAGMA(...) TEXT(omp __VA_ARGS__)
#define LIST(bits, then, start, ...) case bits: { PRAGMA(target start map(__VA_ARGS__)) then; } break;
// The last arguments are the map type.
#define LISTS(action, then, start, W, P, ...)                                                                          \
  case action:                                                                                                         \
    switch (items) {                                                                                                   \
      LIST(A, then, start, __VA_ARGS__ : P a[0 : Length])                                                              \
      LIST(B, then, start, __VA_ARGS__ : P b[0 : Length])                                                              \
      LIST(A | B, then, start, __VA_ARGS__ : P a[0 : Length], P b[0 : Length])                                         \
      LIST(Whole, then, start, __VA_ARGS__ : W)                                                                        \
      LIST(Whole | A, then, start, __VA_ARGS__ : W, P a[0 : Length])                                                   \
      LIST(Whole | B, then, start, __VA_ARGS__ : W, P b[0 : Length])                                                   \
      LIST(Whole | A | B, then, start, __VA_ARGS__ : W, P a[0 : Length], P b[0 : Length])                              \
    }                                                                                                                  \
    break;
// `W` names the whole, `P` comes before a member, and `clause` gives a kernel the structure. `address` asks for the
// device address of the whole or a part, and `pointer` for that of `a`.
#define DIRECTIVES(W, P, clause, address, pointer)                                                                     \
  switch (action) {                                                                                                    \
    LISTS(Enter, , enter data, W, P, to)                                                                               \
    LISTS(EnterLater, PRAGMA(taskwait), enter data nowait, W, P, to)                                                   \
    LISTS(Copy, , exit data, W, P, from)                                                                               \
    LISTS(CopyLater, PRAGMA(taskwait), exit data nowait, W, P, from)                                                   \
    LISTS(CopyPresent, , exit data, W, P, present, from)                                                               \
    LISTS(Release, , exit data, W, P, release)                                                                         \
    LISTS(Delete, , exit data, W, P, delete)                                                                           \
    LISTS(Region, body.run(body.context), data, W, P, tofrom)                                                          \
    LISTS(RegionWithAddress, body.run(body.context), data address, W, P, tofrom)                                       \
    LISTS(RegionWithPointer, body.run(body.context), data pointer, W, P, tofrom)                                       \
    LISTS(RegionAlways, body.run(body.context), data, W, P, always, to)                                                \
    LISTS(RegionClose, body.run(body.context), data, W, P, close, to)                                                  \
  case Lookup: {                                                                                                       \
    PRAGMA(target data address pointer)                                                                                \
    body.run(body.context);                                                                                            \
  } break;                                                                                                             \
  case Kernel: {                                                                                                       \
    PRAGMA(target clause)                                                                                              \
    P before += P middle, P middle += P after, P after++;                                                              \
  } break;                                                                                                             \
  case KernelWithA: {                                                                                                  \
    PRAGMA(target map(P middle, P a[0 : Length]))                                                                      \
    P a[0] += P middle, P middle++;                                                                                    \
  } break;                                                                                                             \
  case UpdateTo: {                                                                                                     \
    PRAGMA(target update to(P middle))                                                                                 \
  } break;                                                                                                             \
  case UpdateFrom: {                                                                                                   \
    PRAGMA(target update from(P middle))                                                                               \
  } break;                                                                                                             \
  }
// clang-format on

namespace {

struct Tag {};

// Clang allocates all of an object with a base class for its pointers.
struct Derived : Tag {
  FIELDS
  void run(Action action, int items, Body body) {
    DIRECTIVES(this [0:1], , , use_device_addr(middle), use_device_ptr(a))
  }
};

[[maybe_unused]] void as_derived(Memory &memory, Action action, int items, Body body) {
  reinterpret_cast<Derived &>(memory.nest.in).run(action, items, body);
}

} // namespace
