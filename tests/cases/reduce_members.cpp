// A member that a combined target directive reduces comes back, whatever else of its object is mapped.
#include "parts/check.h"
#include <omp.h>

struct Left {
  int pad[3] = {};
  long total = 5;
};
struct Right {
  double weight = 2;
  long count = 1;
};

struct Derived : Left, Right {
  long own = 7;
  int length = 100, last = -1;

  void acrossBases() {
#pragma omp target teams distribute parallel for reduction(+ : total, own, count) lastprivate(last)
    for (int i = 0; i < length; i++)
      total += i, own += 2 * weight, count++, last = i;
  }

  void namedFirst() {
#pragma omp target parallel num_threads(32) reduction(+ : total) nowait
    total += weight * length;
#pragma omp taskwait
  }
};

struct Plain {
  int step = 3;
  long sum = 1, bins[4] = {}, other = 2;
  long *heap;
  int offset = 10;

  long term(int i) const { return i * step + offset; }

  void between() {
#pragma omp target teams distribute parallel for reduction(+ : sum, bins[1 : 2], heap[0 : 2])
    for (int i = 0; i < 10; i++)
      sum += i * step + offset, bins[1 + i % 2]++, heap[i % 2] += i;
  }

  void besideMethod() {
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 10; i++)
      sum += term(i);
  }

  void mappedToo() {
    [this] {
#pragma omp target teams distribute parallel for map(sum, other) reduction(+ : sum, other)
      for (int i = 0; i < 10; i++)
        sum += i, other++;
    }();
  }

  void mappedWhole() {
#pragma omp target teams distribute parallel for map(to : this[0 : 1]) reduction(+ : sum) firstprivate(other)
    for (int i = 0; i < 10; i++)
      sum += term(i) + other;
  }

  // The block of the others does not cover it, and must not grow.
  void besidePresent() {
#pragma omp target data map(to : step)
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 10; i++)
      sum += step;
  }

  // Only the implicit map of the object brings what these lead to.
  void underOtherNames() {
    const auto weigh = [this](int i) { return i * step; };
    const long *counts = bins;
#pragma omp target teams distribute parallel for reduction(+ : other) lastprivate(sum)
    for (int i = 0; i < 10; i++)
      sum = i, other += weigh(i) + counts[1];
  }

  void firstAndLast() {
#pragma omp target parallel for firstprivate(sum) lastprivate(sum, heap) defaultmap(firstprivate)
    for (int i = 0; i < 10; i++)
      sum += i == 9 ? step + offset : 0, heap = nullptr;
  }

  void whilePresent() {
#pragma omp target data map(this[0 : 1])
    {
      between();
      CHECK(sum, 0);
    }
  }
};

struct OnDevice {
  int *cells = static_cast<int *>(omp_target_alloc(64 * sizeof(int), omp_get_default_device()));
  long sum = 1;
  int length = 64;

  void run() {
#pragma omp target teams distribute parallel for is_device_ptr(cells) reduction(+ : sum)
    for (int i = 0; i < length; i++)
      sum += cells[i] = 2;
  }
};

int main() {
  OnDevice onDevice;
  onDevice.run();
  CHECK(onDevice.sum, 129);

  Derived derived;
  derived.acrossBases();
  CHECK(derived.total, 4955), CHECK(derived.own, 407), CHECK(derived.count, 101), CHECK(derived.last, 99);
  derived.namedFirst();
  CHECK(derived.total, 4955 + 32 * 200);

  long heap[2] = {100, 200};
  Plain plain;
  plain.heap = heap;
  plain.between();
  CHECK(plain.sum, 236), CHECK(plain.bins[2], 5), CHECK(heap[1], 225), CHECK(plain.heap == heap, true);
  plain.besideMethod();
  CHECK(plain.sum, 471);
  plain.mappedToo();
  CHECK(plain.sum, 516), CHECK(plain.other, 12);
  plain.mappedWhole();
  CHECK(plain.sum, 871);
  plain.besidePresent();
  CHECK(plain.sum, 901);
  plain.sum = 0;
  plain.whilePresent();
  CHECK(plain.sum, 235), CHECK(plain.heap == heap, true);
  plain.underOtherNames();
  CHECK(plain.sum, 9), CHECK(plain.other, 12 + 135 + 100);
  plain.firstAndLast();
  CHECK(plain.sum, 22), CHECK(plain.heap == nullptr, true);
  return verdict();
}
