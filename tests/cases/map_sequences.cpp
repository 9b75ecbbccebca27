// However a structure and its arrays enter and leave, they have the values and the places that OpenMP gives them.
#include "parts/check.h"
#include "parts/sequences.h"
#include <cstdlib>

struct Plain {
  FIELDS
  void run(Action action, int items, Body body) {
    DIRECTIVES(this [0:1], , , use_device_addr(middle), use_device_ptr(a))
  }
};

// Only a method can name a member in `use_device_ptr`. An alias would hold a reference to the array in libomptarget.
#define OTHER_POINTER map(alloc : other [0:1]) use_device_ptr(other)
static long unrelated;

static void as_this(Memory &memory, Action action, int items, Body body) {
  reinterpret_cast<Plain &>(memory.nest.in).run(action, items, body);
}

static void as_variable(Memory &memory, Action action, int items, Body body) {
  Fields &s = memory.nest.in;
  long *other = &unrelated;
  DIRECTIVES(s, s., map(s), use_device_addr(s), OTHER_POINTER)
}

static void as_member(Memory &memory, Action action, int items, Body body) {
  Nest &nest = memory.nest;
  long *other = &unrelated;
  DIRECTIVES(nest, nest.in., map(nest), use_device_addr(nest), OTHER_POINTER)
}

static void as_element(Memory &memory, Action action, int items, Body body) {
  Fields *all = memory.pair;
  long *other = &unrelated;
  DIRECTIVES(all [0:2], all[1]., map(all [0:2]), use_device_ptr(all), OTHER_POINTER)
}

static void as_pointee(Memory &memory, Action action, int items, Body body) {
  Owner &owner = memory.owner;
  long *other = &unrelated;
  DIRECTIVES(owner.one [0:1], owner.one->, map(owner.one [0:1]), use_device_addr(owner), OTHER_POINTER)
}

// The argument is the number of sequences for each form.
int main(int count, char **arguments) {
  const Form forms[] = {
      {"this", {as_this, as_this}, false, true},         {"derived", {as_derived, as_derived}, false, true},
      {"variable", {as_variable, as_this}, false, true}, {"member", {as_member, as_member}},
      {"element", {as_element, as_element}, true},       {"pointee", {as_pointee, as_pointee}, false, true},
  };
  Memory memory{};
  for (const Form &form : forms) {
    int failures = 0;
    for (int seed = 1; seed <= (count > 1 ? atoi(arguments[1]) : 300); seed++)
      if (const std::string wrong = Sequence(memory, form, seed).run(); !wrong.empty() && failures++ < 4)
        printf("%s, seed %d:%s\n", form.name, seed, wrong.c_str()), fflush(stdout);
    CHECK(failures, 0);
  }
  return verdict();
}
