// The block that stays for a structure's pointers neither hides the program's values nor outstays its arrays.
#include "parts/check.h"
#include <new>
#include <omp.h>
#include <pthread.h>
#include <vector>

struct Row {
  long length, *cells, sum;
};

static bool present(const void *address) { return omp_target_is_present(address, omp_get_default_device()); }

// The last exit frees the blocks of all nodes.
static void *long_list(void *) {
  struct Node {
    Node *next;
    long value;
  };
  std::vector<Node> nodes(20000);
  Node *head = nodes.data();
#pragma omp target enter data map(to : head[0 : 1])
  for (Node *at = head; at != &nodes.back(); at++) {
    at->next = at + 1;
#pragma omp target enter data map(to : at->next[0 : 1])
  }
  for (Node *at = head; at; at = at->next) {
#pragma omp target exit data map(release : at[0 : 1])
  }
  CHECK(present(head) || present(&nodes.back()), false);
  return nullptr;
}

static void on_a_small_stack(void *(*run)(void *)) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes), pthread_attr_setstacksize(&attributes, 512 << 10);
  CHECK(pthread_create(&thread, &attributes, run, nullptr), 0);
  pthread_join(thread, nullptr);
}

static void one_element_at_a_time() {
  constexpr int Count = 100;
  Row rows[Count];
  long cells[Count][2];
#pragma omp target enter data map(alloc : rows)
  for (int i = 0; i < Count; i++) {
    rows[i] = {1, cells[i], 0}, cells[i][0] = i;
#pragma omp target enter data map(to : rows[i].cells[0 : 1])
  }
#pragma omp target exit data map(release : rows)
  int wrong = 0;
  for (int i = 0; i < Count; i++) {
    Row *row = rows + i;
    row->sum = 1000;
#pragma omp target data map(row[0 : 1])
#pragma omp target
    row->sum += row->cells[0];
    wrong += row->sum != 1000 + i || row->cells != cells[i];
  }
  for (int i = 0; i < Count; i++) {
#pragma omp target exit data map(release : rows[i].cells[0 : 1])
  }
  CHECK(wrong, 0), CHECK(present(rows), false);
}

static void storage_reused() {
  alignas(Row) char storage[sizeof(Row)];
  long cells[1] = {}, sum;
  Row *row = new (storage) Row{1, cells};
#pragma omp target enter data map(to : row[0 : 1], row->cells[0 : 1])
#pragma omp target exit data map(release : row[0 : 1])
  long *numbers = new (storage) long[3]{1, 2, 3};
#pragma omp target data map(numbers[0 : 3])
#pragma omp target map(from : sum)
  sum = numbers[0] + numbers[1]++ + numbers[2];
#pragma omp target exit data map(release : cells)
  CHECK(sum, 6), CHECK(numbers[1], 3), CHECK(present(storage), false);
}

static void null_section() {
  Row row{};
#pragma omp target enter data map(to : row)
#pragma omp target enter data map(to : row.cells[0 : row.length])
#pragma omp target
  row.sum = 5;
#pragma omp target exit data map(from : row)
  CHECK(row.sum, 5), CHECK(present(&row), false);
}

static void member_entered_apart() {
  long cells[1] = {};
  Row row{1, cells};
#pragma omp target enter data map(to : row.length)
#pragma omp target enter data map(to : row.cells[0 : 1])
#pragma omp target map(row.length)
  row.length = 9;
#pragma omp target exit data map(from : row.length, row.cells[0 : 1])
  CHECK(row.length, 9), CHECK(present(&row.length) || present(&row.cells) || present(cells), false);
}

static void with_a_device_pointer() {
  long cells[1] = {4};
  Row object{1, cells}, *row = &object;
#pragma omp target data map(row->sum, row->cells[0 : 1]) use_device_ptr(row)
#pragma omp target is_device_ptr(row)
  row->sum = row->cells[0];
  CHECK(object.sum, 4), CHECK(present(&object.sum), false);
}

int main() {
  one_element_at_a_time(), storage_reused(), null_section(), member_entered_apart(), with_a_device_pointer();
  on_a_small_stack(long_list);
  return verdict();
}
