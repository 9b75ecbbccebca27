// Storage whose class changes, or depends on the path taken, in ways that a proof of the class must notice.
#include "parts/check.h"
#include <new>

struct Shape {
  virtual int sides() const { return 0; }
  virtual ~Shape() {}
};
struct Square : Shape {
  int sides() const override { return 4; }
};
struct Triangle : Shape {
  int sides() const override { return 3; }
};
Shape *rebuild(Shape *shape) { return shape->~Shape(), new (shape) Square; }

// Its constructor lets the address out.
struct Registered : Shape {
  explicit Registered(Shape *&registry) { registry = this; }
  int sides() const override { return 6; }
};
// A base's constructor sees the base's class.
struct Asking : Shape {
  int early;
  Asking() : early(ask(this)) {}
  static int ask(Shape *shape) { return shape->sides(); }
  int sides() const override { return 1; }
};
struct Answering : Asking {
  Answering(int) {}
  Answering() : Answering(0) {}
  int sides() const override { return 2; }
};
// Its destructor leaves another object behind.
struct Phoenix {
  virtual int sides() const { return 5; }
  ~Phoenix() { new (this) Square; }
};
// A table of the program's own, which changes between two calls.
struct Manual {
  int (*const *table)(Manual *);
};
int seven(Manual *) { return 7; }
int eight(Manual *) { return 8; }

void run(int *out, bool yes) {
  alignas(Shape) char storage[sizeof(Registered)];
  Shape *const shape = reinterpret_cast<Shape *>(storage);
  if (yes)
    new (storage) Triangle;
  else
    new (storage) Square;
  out[0] = std::launder(shape)->sides();
  for (int round = 0; round < 2; round++) {
    out[1 + round] = std::launder(shape)->sides();
    rebuild(std::launder(shape));
  }
  Shape *registry;
  new (storage) Registered(registry);
  rebuild(registry);
  out[3] = std::launder(shape)->sides();

  Answering answering;
  Triangle triangle;
  Shape *either = &answering;
  out[4] = 10 * answering.early + either->sides();
  if (yes)
    either = &triangle;
  out[5] = either->sides();

  int (*table[1])(Manual *) = {seven};
  Manual manual{table};
  const auto before = manual.table[0];
  table[0] = eight;
  out[6] = 10 * before(&manual) + manual.table[0](&manual);

  alignas(Shape) char nest[sizeof(Square)];
  (new (nest) Phoenix)->~Phoenix();
  out[7] = std::launder(reinterpret_cast<Shape *>(nest))->sides();
}

int main(int argc, char **) {
  int got[8];
  const int want[] = {3, 3, 4, 4, 12, 3, 78, 4};
#pragma omp target map(from : got)
  run(got, argc > 0);
  for (int i = 0; i < 8; i++)
    CHECK(got[i], want[i]);
  return verdict();
}
