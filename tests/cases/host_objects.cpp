// Objects that the host has built answer virtual calls in a kernel, however they reach it, and still work on the host.
#include "parts/check.h"
#include <memory>
#include <new>
#include <omp.h>
#include <typeinfo>
#include <vector>

#pragma omp begin declare target
int destroyed;

struct Law {
  virtual long of(int x) const = 0;
  virtual void scale(int) {}
  virtual const Law *self() const { return this; }
  virtual ~Law() = default;
};
struct Linear : Law {
  int slope = 2;
  long of(int x) const override { return slope * x; }
  void scale(int by) override { slope *= by; }
};
struct Keyed : Law {
  long of(int x) const override;
  ~Keyed() override { destroyed += omp_is_initial_device() ? 0 : 7; }
};
struct Named {
  char letter = 'n';
  virtual int name() const { return letter; }
  virtual const Named *again() const { return this; }
};
struct Both : Linear, Named {
  int more = 100;
  int name() const override { return more + slope; }
  const Both *again() const override { return this; }
};

struct Top {
  int top = 1;
  virtual int sum() const { return top; }
};
struct Left : virtual Top {
  int left = 10;
  int sum() const override { return top + left; }
};
struct Right : virtual Top {
  int right = 100;
  virtual int mine() const { return top + right; }
};
struct Bottom : Left, Right {
  int bottom = 1000;
  int sum() const override { return top + left + right + bottom; }
};

template <int Power> struct Raised : Law {
  long of(int x) const override { return Power == 2 ? x * x : x * x * x; }
};
struct Team : Law {
  long of(int x) const override {
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 4; i++)
      sum += x;
    return sum;
  }
};
struct Wide {
  double parts[5];
};
struct Maker {
  virtual Wide make(Wide from, signed char by) const { return from.parts[4] += by, from; }
};
namespace {
struct Hidden : Law {
  long of(int x) const override { return -x; }
};
} // namespace
#pragma omp end declare target

// Clang gives the device no vtable for a key function that is defined out here.
long Keyed::of(int x) const { return x + 5; }

// These have no virtual method, and so nothing to mark.
struct Plain {
  int value = 3;
};
struct Sharer : virtual Plain {
  int own = 4;
};
struct Larger : Sharer {
  int padding[5] = {};
};

// Only one method is for the device.
struct Mixed : Law {
#pragma omp begin declare target
  long of(int x) const override { return 9 * x; }
#pragma omp end declare target
  virtual void launch() {
#pragma omp target
    destroyed = -1;
  }
};

static long total(const Law *law) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 10; i++)
    sum += law->of(i);
  return sum;
}

template <class Class> void alone(long want) {
  const std::unique_ptr<Law> law = std::make_unique<Class>();
  Class &object = static_cast<Class &>(*law);
#pragma omp target data map(tofrom : object)
  CHECK(total(law.get()), want);
  long on_host = 0;
  for (int i = 0; i < 10; i++)
    on_host += law->of(i);
  CHECK(on_host, want);
}

static void in_an_array() {
  std::vector<Linear> laws(70);
  Linear *all = laws.data();
#pragma omp target teams distribute parallel for map(all[0 : 70])
  for (int i = 0; i < 70; i++)
    all[i].self() == &all[i] ? all[i].scale(i) : void();
  for (int i = 0; i < 70; i++)
    CHECK(static_cast<Law &>(laws[i]).of(1), 2 * i);
}

struct Model {
  int steps = 3;
  Both both;
  Raised<2> square;
};

static void as_members() {
  Model model;
  long got[4];
#pragma omp target map(to : model) map(from : got)
  {
    const Law *volatile first = &model.both, *volatile second = &model.square;
    const Named *volatile named = &model.both;
    got[0] = first->of(model.steps), got[1] = second->of(model.steps);
    got[2] = named->name(), got[3] = named->again()->name();
  }
  CHECK(got[0], 6), CHECK(got[1], 9), CHECK(got[2], 102), CHECK(got[3], 102);
}

// The list mixes objects from both sides.
static void copied_as_bytes() {
  const int device = omp_get_default_device(), host = omp_get_initial_device();
  constexpr int Room = 32;
  char *pool = static_cast<char *>(omp_target_alloc(4 * Room, device));
  Linear linear;
  Raised<3> cube;
  linear.slope = 7;
  omp_target_memcpy(pool, &linear, sizeof linear, 0, 0, device, host);
  omp_target_memcpy(pool, &cube, sizeof cube, Room, 0, device, host);
#pragma omp target is_device_ptr(pool)
  new (pool + 2 * Room) Linear, new (pool + 3 * Room) Raised<2>;
  long sum = 0;
#pragma omp target teams distribute parallel for is_device_ptr(pool) reduction(+ : sum)
  for (int i = 0; i < 400; i++)
    sum += std::launder(reinterpret_cast<Law *>(pool + i % 4 * Room))->of(3);
  CHECK(sum, 100 * (21 + 27 + 6 + 9));
  omp_target_free(pool, device);
}

static void with_virtual_bases(Right *right, Left *left, const Sharer *sharer) {
  int got[5];
#pragma omp target map(from : got)
  {
    right->top = 2;
    const Top *top = right;
    got[0] = top->sum(), got[1] = left->sum(), got[2] = right->mine(), got[3] = left->top;
    got[4] = sharer->value * sharer->own;
  }
  CHECK(got[0], 1112), CHECK(got[1], 1112), CHECK(got[2], 102), CHECK(got[3], 2), CHECK(got[4], 12);
}

static void asked_for_types(const Law *law, const Named *named, const Top *top) {
  int got[6];
#pragma omp target map(from : got)
  {
    const Both *down = dynamic_cast<const Both *>(named);
    const Right *right = dynamic_cast<const Right *>(top);
    got[0] = down->more, got[1] = dynamic_cast<const Named *>(law) == named, got[2] = !dynamic_cast<const Keyed *>(law);
    got[3] = typeid(*law) == typeid(Both) && typeid(*top) != typeid(Left), got[4] = right->right;
    got[5] = dynamic_cast<const void *>(named) == law;
  }
  CHECK(got[0], 100), CHECK(got[1], 1), CHECK(got[2], 1), CHECK(got[3], 1), CHECK(got[4], 100), CHECK(got[5], 1);
}

static void other_calls(long (Law::*method)(int) const, Law *law, const Maker *maker) {
  long got[3];
  Linear copied;
#pragma omp target map(from : got) firstprivate(copied, method)
  {
    const Law *volatile own = &copied;
    got[0] = (law->*method)(1) + own->of(10);
    const Wide made = maker->make({{1, 2, 3, 4, 5}}, -2);
    got[1] = made.parts[4];
    law->~Law();
    got[2] = destroyed;
  }
  CHECK(got[0], 26), CHECK(got[1], 3), CHECK(got[2], 7);
}

int main() {
  alone<Linear>(90), alone<Keyed>(95), alone<Both>(90), alone<Raised<2>>(285), alone<Hidden>(-45), alone<Mixed>(405);
  alone<Team>(180), in_an_array(), as_members(), copied_as_bytes();

  Bottom bottom;
  Larger larger;
#pragma omp target data map(bottom, larger)
  with_virtual_bases(&bottom, &bottom, &larger);
  CHECK(static_cast<Top &>(bottom).sum(), 1112);

  Both both;
#pragma omp target data map(to : both, bottom)
  asked_for_types(&both, &both, &bottom);

  Keyed keyed;
  Maker wide;
#pragma omp target data map(to : keyed, wide)
  other_calls(&Law::of, &keyed, &wide);
  return verdict();
}
