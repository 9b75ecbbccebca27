// Mappers and files built without the plugin share a structure's reference count.
// warpfold-check: stock-source parts/counted_stock.cpp
#include "parts/check.h"
#include "parts/counted.h"
#include <initializer_list>
#include <omp.h>

static int first[N], second[N];

static bool present(const void *address) { return omp_target_is_present(address, omp_get_default_device()); }

static void fill(Counted &s) { s = {{}, 1, first, second, 2}, first[3] = 10, second[3] = 20; }

static void work(Counted &s) {
#pragma omp target
  s.before += 100, s.after += s.a[3]++;
}

static void expect_back(Counted &s) {
  CHECK(s.before, 101), CHECK(s.after, 12), CHECK(first[3], 11);
  CHECK(s.a == first && s.b == second, true);
  CHECK(present(&s) || present(&s.a) || present(first) || present(second), false);
  fill(s);
}

// The array is present after the structure has left.
static void array_outlives_structure(Counted &s) {
#pragma omp target data map(to : s)
  {
#pragma omp target enter data map(to : s.a[0 : N])
    work(s);
  }
#pragma omp target exit data map(present, from : s.a[0 : N])
  CHECK(first[3], 11), CHECK(present(&s.a) || present(first), false);
  fill(s);
}

struct Owner {
  Counted *one;
};
#pragma omp declare mapper(deep : Owner it) map(it, it.one[0 : 1])

static void held_by_a_mapper(Counted &s) {
  Owner owner{&s};
#pragma omp target enter data map(to : s)
#pragma omp target enter data map(to : s.a[0 : N])
#pragma omp target enter data map(mapper(deep), to : owner)
  work(s);
#pragma omp target exit data map(release : s)
#pragma omp target exit data map(from : s.a[0 : N])
  CHECK(present(&s), true);
#pragma omp target exit data map(mapper(deep), from : owner)
  expect_back(s);
}

// Clang allocates `middle` with the pointers around it.
struct Spread {
  int *a = first, middle = 1, *b = second;

  void mapped_after_its_arrays() {
#pragma omp target data map(to : a[0 : N], b[0 : N])
    {
      middle = 7;
#pragma omp target enter data map(to : middle)
      middle = 0;
#pragma omp target map(alloc : middle)
      middle *= 3;
#pragma omp target exit data map(always, from : middle)
      CHECK(middle, 21);
    }
    CHECK(present(&middle) || present(first), false);
  }
};

static void with_a_stock_file(Counted &s) {
  // Each bit gives one of four constructs to the other file.
  for (int stock = 0; stock < 16; stock++) {
    if (stock & 1)
      enter_whole(s);
    else {
#pragma omp target enter data map(to : s)
    }
    if (stock & 2)
      enter_a(s);
    else {
#pragma omp target enter data map(to : s.a[0 : N])
    }
    work(s);
    if (stock & 4)
      exit_a(s);
    else {
#pragma omp target exit data map(from : s.a[0 : N])
    }
    if (stock & 8)
      exit_whole(s);
    else {
#pragma omp target exit data map(from : s)
    }
    expect_back(s);
  }
}

// The other file maps the structure where only its pointers were.
static void replaced_by_a_stock_file(Counted &s) {
#pragma omp target enter data map(to : s.a[0 : N])
  exit_a(s), enter_whole(s), enter_a(s);
  s.before = 50, work(s);
  exit_a(s), exit_whole(s), expect_back(s);
}

int main() {
  Counted s;
  fill(s);
  for (auto run : {array_outlives_structure, held_by_a_mapper, with_a_stock_file, replaced_by_a_stock_file})
    run(s);
  Spread().mapped_after_its_arrays();
  return verdict();
}
