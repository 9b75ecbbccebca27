// Lists that match leave a structure and its arrays as stock clang does, whatever happens to the pointers between.
#include "parts/check.h"
#include <omp.h>
#include <utility>

static bool present(const void *address) { return omp_target_is_present(address, omp_get_default_device()); }

// It maps only its array.
struct Vector {
  int *cells;

  explicit Vector(int value) : cells(new int[8]{0, value}) {
#pragma omp target enter data map(to : cells[0 : 8])
  }
  ~Vector() {
#pragma omp target exit data map(delete : cells[0 : 8])
    delete[] cells;
  }

  int raise() {
#pragma omp target map(present, alloc : cells[0 : 8])
    cells[1] += 5;
#pragma omp target
    cells[1] += 5;
#pragma omp target update from(present : cells[0 : 8])
    return cells[1];
  }
};

static void copy_and_swap() {
  Vector kept(1);
  {
    Vector other(2);
    std::swap(kept.cells, other.cells);
  }
  CHECK(kept.raise(), 12);
}

struct Holder {
  int *first, count, *second;
};

// libomptarget answers in the list that the region's end passes again.
static void device_pointer_of_a_structure(Holder *holder) {
#pragma omp target data map(holder[0 : 1], holder->first[0 : 4]) use_device_ptr(holder)
#pragma omp target is_device_ptr(holder)
  holder->count = 7, holder->first[2] = 9;
  CHECK(holder->count, 7), CHECK(holder->first[2], 9), CHECK(present(holder), false);
}

int main() {
  copy_and_swap();
  static int cells[4];
  static Holder holder{cells, 0, nullptr};
  device_pointer_of_a_structure(&holder);
  return verdict();
}
