// A structure stays on the device as long as the program maps it, however its arrays come and go.
// warpfold-check: flags -fopenmp-extensions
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

static void array_came_another_way(Counted &s) {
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

// Each section has a block of its own, and all of them need the pointer's.
static void sections_of_one_pointer(Counted &s) {
#pragma omp target enter data map(to : s.a[0 : 4])
#pragma omp target data map(s.a[8 : 4])
  ;
#pragma omp target map(present, alloc : s.a[0 : 4])
  s.a[3]++;
#pragma omp target exit data map(present, from : s.a[0 : 4])
  CHECK(first[3], 11), CHECK(present(&s.a) || present(first), false);
  fill(s);
}

// A kernel has attached `b`, and no construct for data shows that.
static void attached_by_a_kernel(Counted &s) {
#pragma omp target enter data map(to : s, second)
#pragma omp target map(s.b[0 : N])
  s.b[3]++;
#pragma omp target enter data map(to : s.a[0 : N])
#pragma omp target exit data map(from : s)
  s.before = 0, work(s);
#pragma omp target enter data map(to : s.b[0 : N])
#pragma omp target
  s.before += s.b[3] - 20;
#pragma omp target exit data map(from : s.a[0 : N], s.b[0 : N])
#pragma omp target exit data map(from : second)
  expect_back(s);
}

// The second kernel has only the first one's attachment of `b`.
struct Reader : Tag {
  int before = 1, *a = first, *b = second;

  int read() const { return b[3]; }

  void run() {
#pragma omp target enter data map(to : a[0 : N], second[2 : 4])
#pragma omp target map(to : b[2 : 4])
    a[3] += before;
#pragma omp target
    a[3] += read();
#pragma omp target exit data map(from : a[0 : N], second[2 : 4])
    CHECK(first[3], 31), CHECK(b == second, true);
  }
};

// All of this structure is a pointer.
static void lone_pointer() {
  struct {
    int *cells;
  } one{first};
#pragma omp target enter data map(to : one)
#pragma omp target enter data map(to : one.cells[0 : N])
#pragma omp target exit data map(release : one, one.cells[0 : N])
  CHECK(present(&one) || present(first), false);
}

struct Settings {
  int level, *cells;
};
#pragma omp begin declare target
Settings settings = {1};
#pragma omp end declare target

// Its count never ends, so nothing is copied back. No construct may come before this one.
static void declared_for_the_device() {
  settings.cells = first;
#pragma omp target enter data map(to : settings)
#pragma omp target enter data map(to : settings.cells[0 : N])
  settings.level = 2;
#pragma omp target exit data map(from : settings)
  int level;
#pragma omp target map(from : level)
  level = settings.level;
#pragma omp target exit data map(release : settings.cells[0 : N])
  CHECK(settings.level, 2), CHECK(level, 1);
}

static void held(Counted &s) {
#pragma omp target data map(ompx_hold, tofrom : s)
  {
#pragma omp target enter data map(to : s, s.a[0 : N])
    work(s);
#pragma omp target exit data map(from : s, s.a[0 : N])
    CHECK(s.before, 1);
  }
  expect_back(s);
}

// Each has its own structure, since libomptarget may abort if threads attach a pointer of one at the same time.
static void shared_by_threads(Counted &s) {
  int lost = 0;
#pragma omp parallel num_threads(4) firstprivate(s) reduction(+ : lost)
  for (int i = 0; i < 1000; i++) {
#pragma omp target enter data map(to : s)
    if (i % 2) {
#pragma omp target enter data map(to : s.a[0 : N], s.b[0 : N])
#pragma omp target exit data map(release : s.a[0 : N])
#pragma omp target exit data map(release : s.b[0 : N])
      lost += !present(&s);
#pragma omp target exit data map(release : s)
    } else {
#pragma omp target enter data map(to : s.a[0 : N])
#pragma omp target enter data map(to : s.b[0 : N])
#pragma omp target exit data map(release : s)
      lost += !present(first) || !present(second);
#pragma omp target exit data map(release : s.a[0 : N], s.b[0 : N])
    }
    lost += present(&s.a) || present(&s.b);
  }
  CHECK(lost, 0), CHECK(present(first) || present(second), false);
}

int main() {
  declared_for_the_device();
  Counted s;
  fill(s);
  for (auto run :
       {entered_together, entered_with_the_structure, entered_apart, structure_leaves_first, mapped_twice,
        array_came_another_way, only_arrays, sections_of_one_pointer, attached_by_a_kernel, held, shared_by_threads})
    run(s);
  elements_and_chains(), lone_pointer();
  Spread().mapped_after_its_arrays();
  fill(s), Reader().run();
  return verdict();
}
