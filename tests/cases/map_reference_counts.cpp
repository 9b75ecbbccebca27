// A structure stays on the device as long as the program maps it, however its arrays come and go.
// warpfold-check: stock-source parts/counted_stock.cpp
#include "parts/check.h"
#include "parts/counted.h"
#include <initializer_list>
#include <omp.h>

static int first[N], second[N];

static bool present(const void *address) { return omp_target_is_present(address, omp_get_default_device()); }

static void fill(Counted &s) { s = {1, first, second, 2}, first[3] = 10, second[3] = 20; }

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

static void entered_together(Counted &s) {
#pragma omp target enter data map(to : s)
#pragma omp target enter data map(to : s.a[0 : N], s.b[0 : N])
  work(s);
#pragma omp target exit data map(from : s.a[0 : N])
#pragma omp target exit data map(from : s.b[0 : N])
  CHECK(present(&s), true);
#pragma omp target exit data map(from : s)
  expect_back(s);
}

static void entered_with_the_structure(Counted &s) {
#pragma omp target enter data map(to : s, s.a[0 : N])
  work(s);
#pragma omp target exit data map(from : s.a[0 : N]) nowait
#pragma omp taskwait
#pragma omp target exit data map(from : s)
  expect_back(s);
}

static void entered_apart(Counted &s) {
#pragma omp target enter data map(to : s)
#pragma omp target enter data map(to : s.a[0 : N])
#pragma omp target enter data map(to : s.b[0 : N])
  work(s);
#pragma omp target exit data map(from : s, s.a[0 : N], s.b[0 : N])
  expect_back(s);
}

static void structure_leaves_first(Counted &s) {
#pragma omp target data map(s)
  {
#pragma omp target enter data map(to : s.a[0 : N])
    work(s);
  }
  CHECK(s.before, 101);
  // The array's leaving does not count against the new mapping either.
#pragma omp target enter data map(to : s)
#pragma omp target exit data map(from : s.a[0 : N])
  CHECK(present(&s), true);
#pragma omp target exit data map(from : s)
  expect_back(s);
}

static void mapped_twice(Counted &s) {
#pragma omp target enter data map(to : s)
#pragma omp target enter data map(to : s.a[0 : N])
#pragma omp target data map(s)
  work(s);
  CHECK(s.before, 1);
#pragma omp target exit data map(from : s.before, s.after)
#pragma omp target exit data map(from : first[0 : N])
  expect_back(s);
}

#pragma omp declare mapper(deep : Counted it) map(it, it.a[0 : N])

static void array_came_another_way(Counted &s) {
#pragma omp target enter data map(mapper(deep), to : s)
  work(s);
#pragma omp target exit data map(from : s.a[0 : N])
#pragma omp target exit data map(from : s)
  expect_back(s);

  int *alone = s.a;
#pragma omp target enter data map(to : s)
#pragma omp target enter data map(to : alone[0 : N])
#pragma omp target data map(s.a[0 : 0])
  work(s);
#pragma omp target exit data map(from : s.a[0 : N])
#pragma omp target exit data map(from : s.b[0 : N])
#pragma omp target exit data map(from : s)
  expect_back(s);
}

static void only_arrays(Counted &s) {
#pragma omp target enter data map(to : s.a[0 : N])
#pragma omp target enter data map(to : s.b[0 : N])
#pragma omp target exit data map(release : s.a[0 : N], s.b[0 : N])
#pragma omp target data map(s, s.a[0 : N])
  work(s);
  expect_back(s);
}

static void elements_and_chains() {
  Counted all[3];
  struct {
    Counted *one;
  } outer{all + 1};
  fill(all[0]), fill(all[1]);
#pragma omp target enter data map(to : all[0 : 3])
  for (int i = 0; i < 2; i++) {
#pragma omp target enter data map(to : all[i].a[0 : N])
  }
  work(all[1]);
#pragma omp target exit data map(from : all[0 : 3])
  for (int i = 0; i < 2; i++) {
#pragma omp target exit data map(from : all[i].a[0 : N])
  }
  expect_back(all[1]);

#pragma omp target enter data map(to : outer.one[0 : 1])
#pragma omp target enter data map(to : outer.one->a[0 : N])
  work(all[1]);
#pragma omp target exit data map(from : outer.one[0 : 1])
#pragma omp target exit data map(from : outer.one->a[0 : N])
  expect_back(all[1]);
}

// Clang allocates `middle` with the pointers around it.
struct Spread {
  int *a = first, middle = 1, *b = second;

  void mapped_after_its_arrays() {
#pragma omp target enter data map(to : a[0 : N], b[0 : N])
    middle = 7;
#pragma omp target enter data map(to : middle)
    middle = 0;
#pragma omp target map(alloc : middle)
    middle *= 3;
#pragma omp target exit data map(from : middle)
    CHECK(middle, 21);
#pragma omp target exit data map(release : a[0 : N], b[0 : N])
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

// The other file's lists match none of this one's.
static void regrouped_by_a_stock_file(Counted &s) {
#pragma omp target enter data map(to : s)
#pragma omp target enter data map(to : s.a[0 : N])
  exit_a(s), enter_whole(s), enter_both(s);
#pragma omp target exit data map(from : s)
  work(s);
  exit_a(s);
#pragma omp target exit data map(from : s.b[0 : N])
  CHECK(present(&s), true);
  exit_whole(s), expect_back(s);

  enter_whole(s), enter_a(s);
#pragma omp target enter data map(to : s.b[0 : N])
  work(s);
  exit_both(s), exit_whole(s), expect_back(s);
}

// `delete` ends every count.
static void deleted(Counted &s) {
  enter_whole(s), enter_whole(s), enter_a(s);
#pragma omp target exit data map(delete : s, s.a[0 : N])
  CHECK(present(&s) || present(first), false);
  entered_apart(s);
}

int main() {
  Counted s;
  fill(s);
  for (auto run : {entered_together, entered_with_the_structure, entered_apart, structure_leaves_first, mapped_twice,
                   array_came_another_way, only_arrays, with_a_stock_file, regrouped_by_a_stock_file, deleted})
    run(s);
  elements_and_chains();
  Spread().mapped_after_its_arrays();
  return verdict();
}
