// One function for each kind of class hierarchy. The host's answer is the reference.
#pragma once
#include "both.h"
#include <cstdio>

namespace multiple {
struct Left {
  int left = 1;
  BOTH virtual int first() const = 0;
};
struct Right {
  int right = 20;
  BOTH virtual int second() const = 0;
  BOTH virtual int inherited() const { return right; }
};
struct Joined : Left, Right {
  int own;
  BOTH explicit Joined(int n) : own(n) {}
  BOTH int first() const override { return left + own; }
  BOTH int second() const override { return right * own; }
};
BOTH inline int run(int n) {
  Joined joined(n);
  const Right *right = hidden<Right>(&joined), *plain = &joined;
  return hidden<Left>(&joined)->first() + 10 * right->second() + 1000 * right->inherited() + plain->second();
}
} // namespace multiple

// Constructors and destructors call through construction vtables.
namespace diamond {
struct Top {
  int *log;
  BOTH explicit Top(int *to) : log(to) { note(); }
  BOTH void note() { *log = *log * 5 + hidden(this)->id(); }
  BOTH virtual int id() const { return 1; }
  BOTH virtual int side() const = 0;
  BOTH virtual ~Top() { note(); }
};
struct West : virtual Top {
  int west = 2;
  BOTH West() : Top(nullptr) { note(); }
  BOTH int id() const override { return west; }
  BOTH ~West() override { note(); }
};
struct East : virtual Top {
  int east = 3;
  BOTH East() : Top(nullptr) { note(); }
  BOTH int side() const override { return east; }
  BOTH ~East() override { note(); }
};
struct Bottom : West, East {
  int bottom = 4;
  BOTH explicit Bottom(int *to) : Top(to) { note(); }
  BOTH int id() const override { return bottom; }
};
BOTH inline int run(int n) {
  int log = n, side;
  {
    Bottom bottom(&log);
    side = hidden<West>(&bottom)->side() + hidden<East>(&bottom)->id();
  }
  return log * 10 + side;
}
} // namespace diamond

// The virtual base is the primary base, so its offsets in the vtable are zeros, like a pure slot in OpenMP.
namespace interface {
struct Face {
  BOTH virtual int get() const = 0;
  BOTH virtual int other() const = 0;
};
struct Half : virtual Face {
  int half;
  BOTH explicit Half(int n) : half(n) { half += hidden<Face>(this)->get(); }
  BOTH int get() const override { return half + 1; }
};
struct Whole : Half {
  BOTH explicit Whole(int n) : Half(n) {}
  BOTH int other() const override { return 100 * half; }
};
BOTH inline int run(int n) {
  Whole whole(n);
  const Face *face = hidden<Half>(&whole);
  return face->get() + face->other();
}
} // namespace interface

namespace covariant {
struct Pad {
  long pad = 0;
  BOTH virtual int unused() { return 0; }
};
struct Node {
  int value = 7;
  BOTH virtual Node *self() = 0;
  BOTH virtual void never() = delete;
};
struct Leaf : Pad, Node {
  BOTH Leaf *self() override { return this; }
};
BOTH inline int run(int n) {
  Leaf leaf;
  leaf.value += n;
  return hidden<Node>(&leaf)->self()->value + 100 * hidden(&leaf)->self()->value;
}
} // namespace covariant

namespace by_value {
struct Triple {
  double x, y, z;
};
struct Counted {
  int copies = 0;
  Counted() = default;
  BOTH Counted(const Counted &from) : copies(from.copies + 1) {}
};
struct Map {
  BOTH virtual Triple apply(Triple t, char scale) const = 0;
  BOTH virtual Counted pass(Counted c) const { return c; }
};
struct Rotate : Map {
  BOTH Triple apply(Triple t, char scale) const override { return {t.y * scale, t.z, t.x}; }
};
struct Mirror : Map {
  BOTH Triple apply(Triple t, char scale) const override {
    t.x *= scale;
    return {t.z, t.y, t.x};
  }
};
BOTH inline int run(int n) {
  Rotate rotate;
  Mirror mirror;
  Triple t{1, 2, 3};
  Counted counted;
  for (int i = 0; i < n + 2; ++i) {
    const Map *map = i % 2 ? hidden<Map>(&rotate) : hidden<Map>(&mirror);
    t.y += map->apply(t, -2).z + map->pass(counted).copies;
  }
  return int(t.x + 10 * t.y + 1000 * t.z);
}
} // namespace by_value

namespace member_pointer {
struct Base {
  BOTH virtual int twice(int x) const = 0;
  BOTH int negate(int x) const { return -x; }
};
struct Derived : Base {
  BOTH int twice(int x) const override { return 2 * x; }
};
BOTH inline int run(int n) {
  Derived derived;
  int (Base::*methods[])(int) const = {&Base::twice, &Base::negate};
  const Base *base = hidden<Base>(&derived);
  return (base->*hidden(methods)[0])(n) * 100 + (base->*hidden(methods)[1])(n);
}
} // namespace member_pointer

// A method replaces its own object with one of another class, in the middle of a loop.
namespace replaced {
struct State {
  BOTH static void *operator new(decltype(sizeof 0), State *at) { return at; }
  BOTH virtual int step() = 0;
};
struct Done : State {
  BOTH int step() override { return 2; }
};
struct Start : State {
  BOTH int step() override {
    new (this) Done;
    return 1;
  }
};
BOTH inline int run(int n) {
  Start start;
  State *state = &start;
  int trace = 0;
  for (int i = 0; i < n; ++i)
    trace = trace * 10 + __builtin_launder(state)->step();
  return trace;
}
} // namespace replaced

// More classes than a call is worth testing for.
namespace many {
struct Base {
  BOTH virtual long get(long) const = 0;
};
template <int N> struct Nth : Base {
  BOTH long get(long x) const override { return x * 2 + N; }
};
template <int N> BOTH long chain(long x) {
  Nth<N> nth;
  if constexpr (N > 0)
    x = chain<N - 1>(x);
  return hidden<Base>(&nth)->get(x);
}
BOTH inline int run(int n) { return int(chain<11>(n)); }
} // namespace many

namespace recursive {
struct Term {
  BOTH virtual float value() const = 0;
};
struct Number : Term {
  float number;
  BOTH explicit Number(float n) : number(n) {}
  BOTH float value() const override { return number; }
};
struct Sum : Term {
  const Term *a, *b;
  BOTH Sum(const Term *x, const Term *y) : a(x), b(y) {}
  BOTH float value() const override { return a->value() + b->value(); }
};
BOTH inline int run(int n) {
  Number one(1), given(n);
  Sum inner(&one, &given), outer(&inner, &inner);
  return int(hidden<Term>(&outer)->value());
}
} // namespace recursive

constexpr int kinds = 9;

BOTH inline void run_all(int n, int *out) {
  out[0] = multiple::run(n);
  out[1] = diamond::run(n);
  out[2] = interface::run(n);
  out[3] = covariant::run(n);
  out[4] = by_value::run(n);
  out[5] = member_pointer::run(n);
  out[6] = replaced::run(n);
  out[7] = many::run(n);
  out[8] = recursive::run(n);
}

inline int report(int n, const int *got) {
  int want[kinds], wrong = 0;
  run_all(n, want);
  for (int i = 0; i < kinds; ++i)
    if (got[i] != want[i]) {
      std::printf("FAIL hierarchy %d: got %d, want %d\n", i, got[i], want[i]);
      wrong = 1;
    }
  if (!wrong)
    std::printf("PASS %d hierarchies\n", kinds);
  return wrong;
}
