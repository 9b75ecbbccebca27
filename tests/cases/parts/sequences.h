// Runs random sequences of directives, and compares each step with OpenMP's rules.
#pragma once
#include "directives.h"
#include <cstdio>
#include <cstdlib>
#include <omp.h>
#include <random>
#include <string>

#pragma omp declare mapper(deep : Owner it) map(it, it.one[0 : 1])

// A way to name the structure, with what its sequences may do.
struct Form {
  const char *name;
  // Each step takes one of the two.
  Directives *directives[2];
  bool is_element, has_mapper;
  // Whether to keep to what stock clang runs without an error.
  bool is_mixed;
};

class Sequence {
public:
  Sequence(Memory &memory, const Form &form, unsigned seed)
      : memory(memory), form(form), s(form.is_element ? memory.pair[1] : memory.nest.in), random(seed) {
    s = {1, memory.arrays[0], 2, memory.arrays[1], 3};
    s.a[0] = 4, s.b[0] = 5, memory.owner.one = memory.mapped.one = &s;
  }

  // Gives the steps up to the first wrong one, if there is one.
  std::string run() {
    steps(3 + below(14), 0);
    // Whatever is left leaves in random groups.
    while (wrong.empty() && mapped())
      if (const int items = below(8) & mapped())
        step(Copy, items, 0);
    char *all = reinterpret_cast<char *>(&memory);
    for (unsigned at = 0; at < sizeof memory; at += sizeof(long))
      if (present(all + at)) {
#pragma omp target exit data map(delete : all[at : 1])
      }
    return wrong;
  }

private:
  struct Values {
    long before, middle, after;
  };
  struct Variable {
    int count;
    Values host, device;
  };

  Memory &memory;
  const Form &form;
  Fields &s;
  std::minstd_rand random;
  // In the order of their bits. An array's first element is `before`.
  Variable model[3] = {{0, {4}}, {0, {5}}, {0, {1, 2, 3}}};
  std::string log, wrong;

  int below(int limit) { return random() / 16 % limit; }
  static bool present(const void *address) { return omp_target_is_present(address, omp_get_default_device()); }
  int mapped() const { return !!model[0].count * A | !!model[1].count * B | !!model[2].count * Whole; }

  template <class Visitor> void each(int items, Visitor visit) {
    for (int at = 0; at < 3; at++)
      if (items >> at & 1)
        visit(model[at]);
  }

  void enter(int items) {
    each(items, [](Variable &it) { it.device = it.count++ ? it.device : it.host; });
  }
  void exit(int items, bool copies) {
    each(items, [&](Variable &it) { it.host = it.count && !--it.count && copies ? it.device : it.host; });
  }

  void check() {
    const Values whole = model[2].host;
    const bool has_values = s.before == whole.before && s.middle == whole.middle && s.after == whole.after &&
                            s.a == memory.arrays[0] && s.b == memory.arrays[1] && s.a[0] == model[0].host.before &&
                            s.b[0] == model[1].host.before;
    const int found = present(memory.arrays[0]) * A | present(memory.arrays[1]) * B |
                      (present(&s.a) || present(&s.middle) || present(&s.b)) * Whole;
    // A block for the pointers may stay while an array does.
    const bool has_places = found == mapped() || (mapped() && found == (mapped() | Whole));
    if (wrong.empty() && !(has_values && has_places))
      wrong = log + (has_values ? ": wrongly present or absent" : ": wrong values");
  }

  void step(Action action, int items, int depth) {
    static const char *names[] = {
        "enter",         "enter-later",  "copy",   "copy-later",          "copy-present",
        "release",       "delete",       "region", "region-with-address", "region-with-pointer",
        "region-always", "region-close", "kernel", "kernel-with-a",       "update-to",
        "update-from",   "lookup"};
    log += std::string(" ") + names[action] + "(" + (items & Whole ? "s" : "") + (items & A ? "a" : "") +
           (items & B ? "b" : "") + ")";
    // A sequence that ends in an abort reports nothing.
    if (getenv("SHOW_STEPS"))
      fprintf(stderr, "%s:%s\n", form.name, log.c_str());
    struct Inner {
      Sequence *sequence;
      // 0 if no steps follow.
      int depth;
    } inner{this, action == Lookup ? 0 : depth + 1};
    const auto body = [](void *context) {
      const auto [it, depth] = *static_cast<Inner *>(context);
      it->check(), it->steps(depth ? 1 + it->below(4) : 0, depth), it->log += " end";
    };
    if (action == Enter || action == EnterLater || action >= Region && action <= KernelWithA)
      enter(items);
    if (action == RegionAlways)
      each(items, [](Variable &it) { it.device = it.host; });
    form.directives[below(2)](memory, action, items, {body, &inner});
    Variable &whole = model[2];
    if (action == Kernel)
      whole.device.before += whole.device.middle, whole.device.middle += whole.device.after++;
    if (action == KernelWithA)
      model[0].device.before += whole.device.middle++;
    if (action == UpdateTo && whole.count)
      whole.device.middle = whole.host.middle;
    if (action == UpdateFrom && whole.count)
      whole.host.middle = whole.device.middle;
    if (action == Delete)
      each(items, [](Variable &it) { it.count = 0; });
    else if (action >= Copy && action <= KernelWithA)
      exit(items, action != Release && action != RegionAlways && action != RegionClose);
    check();
  }

  // The array or the structure goes by another name.
  void step_aside(int items, bool enters) {
    log += std::string(enters ? " enter" : " copy") + (items == Whole ? "(mapper)"
                                                       : items == A   ? "(alias a)"
                                                                      : "(alias b)");
    long *alias = memory.arrays[items == B];
    Owner &owner = memory.mapped;
    if (items == Whole && enters) {
#pragma omp target enter data map(mapper(deep), to : owner)
    } else if (items == Whole) {
#pragma omp target exit data map(mapper(deep), from : owner)
    } else if (enters) {
#pragma omp target enter data map(to : alias[0 : Length])
    } else {
#pragma omp target exit data map(from : alias[0 : Length])
    }
    enters ? enter(items) : exit(items, true);
    check();
  }

  bool is_allowed(Action action, int items, int depth) const {
    if (action == CopyPresent)
      return !form.is_mixed && !(items & ~mapped());
    if (action == Lookup)
      return (mapped() & (Whole | A)) == (Whole | A);
    // libomptarget would overwrite the attached pointers.
    if (action == RegionAlways && items & Whole)
      return false;
    // What is asked for must be on the device.
    const int needs = action == RegionWithAddress ? Whole : action == RegionWithPointer ? A : 0;
    return action < Region || action >= Kernel || (depth < 2 && (items & needs) == needs);
  }

  void steps(int count, int depth) {
    static constexpr Action actions[] = {Enter,
                                         Enter,
                                         Enter,
                                         Enter,
                                         EnterLater,
                                         Copy,
                                         Copy,
                                         CopyLater,
                                         CopyPresent,
                                         Release,
                                         Delete,
                                         Region,
                                         Kernel,
                                         Kernel,
                                         KernelWithA,
                                         UpdateTo,
                                         UpdateFrom,
                                         RegionWithAddress,
                                         RegionWithPointer,
                                         RegionAlways,
                                         RegionClose,
                                         Lookup};
    while (count-- && wrong.empty()) {
      if (below(3) == 0) {
        log += " change";
        s.middle = model[2].host.middle += 10, s.before = model[2].host.before += 100, s.a[0] = ++model[0].host.before;
      }
      const Action action = actions[below(std::size(actions))];
      // Lists with no more than arrays are the likelier.
      const int items = below(2) ? 1 + below(4) : 1 + below(7);
      if (below(7) == 0)
        step_aside(1 << below(2 + form.has_mapper), below(3) == 0);
      else if (!is_allowed(action, items, depth))
        continue;
      else if (action >= Kernel)
        step(action, action == KernelWithA ? Whole | A : Whole, depth);
      else
        step(action, items, depth);
    }
  }
};
